package waves

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/apis/v1alpha1"
	"github.com/azure-operator/azure-operator/service/internal/model"
	"github.com/azure-operator/azure-operator/service/internal/state"
)

// simulated is a cluster that gets one change at some time, and makes it for its masters and then, after a gap, for its workers.
type simulated struct {
	*Cluster
	wave int
	// step counts what has happened: the change has arrived, the masters have begun, they are done, the workers have the change, they have begun, all is done.
	step int
	// good is since when it has been done and healthy.
	good time.Time
}

const (
	arrived = iota + 1
	mastersBegun
	mastersDone
	workersAsked
	workersBegun
	allDone
)

type fleet struct {
	Input
	t      *testing.T
	random *rand.Rand
	change state.Change
	all    []*simulated
}

func newFleet(t *testing.T, seed uint64) *fleet {
	f := &fleet{t: t, random: rand.New(rand.NewPCG(seed, 0)), Input: Input{Policy: model.RolloutPolicy{Name: "fleet"}, Now: now}}
	f.change = []state.Change{change("version", old, next, now), change("image", "1", "2", now)}[seed%2]
	for i := range 1 + f.random.IntN(4) {
		f.Policy.Waves = append(f.Policy.Waves, model.Wave{Name: fmt.Sprint(i), MaxConcurrent: 1 + f.random.IntN(3), Soak: time.Duration(f.random.IntN(20)) * time.Minute})
		clusters := make([]Cluster, f.random.IntN(6))
		for j := range clusters {
			clusters[j] = idle(fmt.Sprint(i, "-", j))
			f.all = append(f.all, &simulated{Cluster: &clusters[j], wave: i})
		}
		f.Clusters = append(f.Clusters, clusters)
	}
	return f
}

// advance lets a cluster take its next step, if it may.
func (f *fleet) advance(c *simulated) {
	admission, admitted := admissionsIn(f.Last.Waves)[c.Key]
	change := f.change
	change.Masters, change.At = c.step < mastersDone, f.Now
	switch c.step + 1 {
	case arrived, workersAsked:
		ask(change, c.Cluster)
	case mastersBegun, workersBegun:
		if !admitted || !covers(admission, c.Pending) {
			return
		}
		c.Pending[0].Admitted = true
	case mastersDone:
		c.Pending, c.Done, c.Masters = nil, append(c.Done, change), next
	case allDone:
		c.Pending, c.Done, c.Workers, c.Ready, c.good = nil, append(c.Done, change), next, true, f.Now
	default:
		return
	}
	c.step++
}

// disturb breaks or repairs a cluster, or loses the policy's status.
func (f *fleet) disturb(c *simulated) {
	switch {
	case c.Problem != "":
		f.repair(c)
	case f.random.IntN(12) == 0:
		c.Problem, c.Since = "is not Available", f.Now.Add(time.Second)
	case f.random.IntN(20) == 0:
		f.Last = v1alpha1.RolloutPolicyStatus{}
	}
}

func (f *fleet) repair(c *simulated) { c.Problem, c.Since, c.good = "", f.Now, f.Now }

func (f *fleet) decide() {
	f.Last = Status(f.Input, Decide(f.Input), 1)
	after, busy := admissionsIn(f.Last.Waves), map[int]int{}
	for _, c := range f.all {
		was := c.Admitted != nil
		admission, is := after[c.Key]
		if c.Admitted = nil; is {
			c.Admitted = &admission
		}
		begun := c.step >= mastersBegun && c.step < allDone
		require.True(f.t, is || !begun, "%s has lost its admission", c.Key)
		if is {
			busy[c.wave]++
			require.LessOrEqual(f.t, busy[c.wave], f.Policy.Waves[c.wave].MaxConcurrent)
		}
		if is && !was && !begun {
			f.checkAdmission(c)
		}
	}
}

func (f *fleet) checkAdmission(c *simulated) {
	for _, other := range f.all {
		if other.wave < c.wave {
			require.Equal(f.t, allDone, other.step, "%s is admitted before %s is done", c.Key, other.Key)
			require.GreaterOrEqual(f.t, f.Now.Sub(other.good), f.Policy.Waves[other.wave].Soak, "%s is admitted before %s has soaked", c.Key, other.Key)
		}
		if other.wave < c.wave || (other.wave == c.wave && c.Problem == "") {
			require.Empty(f.t, other.Problem, "%s is admitted while %s is broken", c.Key, other.Key)
		}
	}
}

func TestARolloutKeepsItsOrderAndItsLimitsAndFinishes(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFleet(t, seed)
			const disturbed, calm = 200, 400
			for round := range disturbed + calm {
				f.Now = f.Now.Add(time.Minute)
				for _, c := range f.all {
					switch n := f.random.IntN(10); {
					case round >= disturbed && c.Problem != "":
						f.repair(c)
					case round >= disturbed || n < 2:
						f.advance(c)
					case n == 2:
						f.disturb(c)
					}
				}
				if f.decide(); round > disturbed && f.Last.Phase == v1alpha1.RolloutIdle {
					break
				}
			}
			for _, c := range f.all {
				require.Equal(t, allDone, c.step, "%s is not done: %s", c.Key, f.Last.Conditions[0].Message)
			}
		})
	}
}

func BenchmarkDecide(b *testing.B) {
	for _, n := range []int{250, 2500} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newScene()
			s.Clusters = make([][]Cluster, 2)
			for i := range n {
				c := idle(fmt.Sprint(i))
				if c.Masters = next; i%2 == 1 {
					upgrade(&c)
				}
				s.Clusters[i%2] = append(s.Clusters[i%2], c)
			}
			for b.Loop() {
				Decide(s.Input)
			}
		})
	}
}
