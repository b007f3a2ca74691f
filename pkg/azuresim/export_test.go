package azuresim

import (
	"time"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

// StartOn starts a simulator whose machines run on the given host.
func StartOn(config Config, host fabric.Host) (*Simulator, error) {
	return start(config, func(Config) (fabric.Host, error) { return host, nil })
}

// SetSpeed changes the speed of the operations that start from now on.
func (s *Simulator) SetSpeed(speed float64) {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	s.cloud.Speed = speed
}

// ExpiredToken returns a token that was valid once.
func (s *Simulator) ExpiredToken() string { return s.tenant.Token(s.someoneElse, -time.Minute) }

// Tidy forgets every operation that has ended.
func (s *Simulator) Tidy() {
	s.cloud.Lock()
	defer s.cloud.Unlock()
	s.cloud.Tidy(time.Now())
}
