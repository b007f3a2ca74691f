//go:build e2e

package e2e_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	denial      = regexp.MustCompile(`User \W+system:serviceaccount:\S+ cannot`)
	leaseIsHeld = regexp.MustCompile(`(?i)acquired lease`)
)

type line struct{ pod, text string }

// logs holds what the daemon's pods have logged, also those that are gone.
type logs struct {
	mu    sync.Mutex
	lines []line
	// dismissed are pods whose rights were taken away on purpose.
	dismissed []string
}

func (l *logs) add(pod, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.dismissed, pod) {
		l.lines = append(l.lines, line{pod, text})
	}
}

func (l *logs) dismiss(pods ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dismissed = append(l.dismissed, pods...)
}

func (l *logs) isDismissed(pod string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.dismissed, pod)
}

func (l *logs) matching(pattern *regexp.Regexp) []line {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.lines), func(l line) bool { return !pattern.MatchString(l.text) })
}

func (l *logs) denied() error {
	if denied := l.matching(denial); len(denied) > 0 {
		return fmt.Errorf("the chart's RBAC rules fall short: %s", denied[0].text)
	}
	return nil
}

func (l *logs) explain(out io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(out, "The daemons' logs end:")
	for _, line := range l.lines[max(0, len(l.lines)-40):] {
		fmt.Fprintln(out, line.pod, line.text)
	}
}

// followLogs follows each pod from its start. It fails as soon as a daemon is denied something, or has been restarted.
func (s *suite) followLogs(ctx context.Context) error {
	pods, followed := s.kube.CoreV1().Pods(release), map[string]bool{}
	return repeat(ctx, often, func() error {
		list, err := pods.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			at := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == release })
			if at < 0 || s.logs.isDismissed(pod.Name) {
				continue
			}
			status := pod.Status.ContainerStatuses[at]
			if !followed[pod.Name] && status.State.Waiting == nil {
				followed[pod.Name] = true
				go s.followLog(ctx, pod.Name)
			} else if status.RestartCount > 0 {
				return fmt.Errorf("the daemon of %s has been restarted", pod.Name)
			}
		}
		return s.logs.denied()
	})
}

func (s *suite) followLog(ctx context.Context, pod string) {
	stream, err := s.kube.CoreV1().Pods(release).GetLogs(pod, &corev1.PodLogOptions{Container: release, Follow: true}).Stream(ctx)
	if err != nil {
		s.abort(fmt.Errorf("following the log of %s: %w", pod, err))
		return
	}
	defer stream.Close()
	for reader := bufio.NewReader(stream); err == nil; {
		var text string
		if text, err = reader.ReadString('\n'); text != "" {
			s.logs.add(pod, strings.TrimSpace(text))
		}
	}
}

func (s *suite) assertNothingWasDenied() {
	if !s.t.Failed() {
		assert.NoError(s.t, errors.Join(s.azure.denied(s.t.Context()), s.logs.denied(), context.Cause(s.ctx)))
	}
}

// pods returns the names of the daemon's pods, those that are leaving included.
func (s *suite) pods() (names []string) {
	list, err := s.kube.CoreV1().Pods(release).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, pod := range list.Items {
		names = append(names, pod.Name)
	}
	return names
}

// awaitLeader waits until a pod other than the given ones leads, and returns it.
func (s *suite) awaitLeader(not ...string) (leader string) {
	s.t.Helper()
	s.await(func() error {
		for _, line := range s.logs.matching(leaseIsHeld) {
			leader = line.pod
		}
		return unless(leader != "" && !slices.Contains(not, leader), "no new pod has acquired the Lease")
	})
	return leader
}

// whileWebhooksAnswer makes a change, and meanwhile keeps both webhooks busy. No call may go unanswered.
func (s *suite) whileWebhooksAnswer(change func()) {
	s.t.Helper()
	manifest, err := os.ReadFile(unsupported)
	require.NoError(s.t, err)
	const clusters = "/apis/cluster.x-k8s.io/v1beta1/namespaces/" + tenant + "/clusters"
	api, calls, failure := s.kube.Discovery().RESTClient(), 0, make(chan error, 1)
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	go func() {
		failure <- repeat(ctx, often, func() error {
			calls++
			err := api.Post().AbsPath(clusters).Param("dryRun", "All").SetHeader("Content-Type", "application/yaml").Body(manifest).Do(s.ctx).Error()
			if err == nil || !strings.Contains(err.Error(), "spec.availabilityGates") {
				return errors.Join(errors.New("validation did not refuse spec.availabilityGates"), err)
			}
			return api.Get().AbsPath(clusters, "demo").Do(s.ctx).Error()
		})
	}()
	change()
	stop()
	require.ErrorIs(s.t, <-failure, context.Canceled)
	s.t.Logf("each webhook answered all %d calls", calls)
}
