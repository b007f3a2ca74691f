package staticpod

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest/shell"
)

// Crictl returns the program that pulls images, and lists, enters and stops containers. It sees those of static pods only.
func (r *Runtime) Crictl() shell.Command {
	others := shell.WithOptions("q,quiet name= image= state= tail= t,timeout=", func(_ context.Context, p *shell.Process, o shell.Options) error {
		switch words := o.Operands; {
		case len(words) == 1 && words[0] == "ps" && o.Has("quiet"):
			return r.list(p, o.Value("state"), o.Value("name"), o.Value("image"))
		case len(words) == 2 && words[0] == "pull":
			return r.machine.Pull(words[1])
		case len(words) == 2 && words[0] == "inspecti":
			return r.inspectImage(words[1])
		case len(words) == 2 && words[0] == "logs":
			return r.logs(p, words[1])
		case len(words) > 1 && words[0] == "stop":
			var err error
			for _, id := range words[1:] {
				err = errors.Join(err, r.stop(p, id))
			}
			return err
		}
		return fmt.Errorf("%q is wrong, or not simulated", strings.Join(p.Args[1:], " "))
	})
	return func(ctx context.Context, p *shell.Process) error {
		// What follows the container's ID holds the options of another program.
		if len(p.Args) > 3 && p.Args[1] == "exec" {
			return r.exec(ctx, p.Args[2], p.Args[3:])
		}
		return others(ctx, p)
	}
}

func (r *Runtime) exec(ctx context.Context, id string, args []string) error {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.pods))
	r.mu.Unlock()
	if i := slices.IndexFunc(all, func(c *container) bool { return c.id == id }); i >= 0 {
		return all[i].exec(ctx, args)
	}
	return fmt.Errorf("container %q not found", id)
}

// inspectImage finds only the images of static pods, and prints nothing.
func (r *Runtime) inspectImage(image string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.pods {
		if c.pod.Spec.Containers[0].Image == image {
			return nil
		}
	}
	return fmt.Errorf("no such image %q present", image)
}

func (r *Runtime) list(p *shell.Process, state, pattern, image string) error {
	name, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.pods {
		if spec := c.pod.Spec.Containers[0]; c.in(state) && name.MatchString(spec.Name) && (image == "" || image == spec.Image) {
			p.Printf("%s\n", c.id)
		}
	}
	return nil
}

// stop ends a container, which only a kubelet starts again.
func (r *Runtime) stop(p *shell.Process, id string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, c := range r.pods {
		if c.id == id {
			c.task.Stop()
			delete(r.pods, name)
			p.Printf("%s\n", id)
			return nil
		}
	}
	return fmt.Errorf("container %q not found", id)
}
