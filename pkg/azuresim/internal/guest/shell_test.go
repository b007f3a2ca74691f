package guest_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/guest"
)

func TestScriptsBehaveAsOnUbuntu(t *testing.T) {
	c := newCloud(t, guest.Config{})
	v := c.boot(c.machine("Box", 4, ""))
	for _, test := range []struct{ script, stdout, stderr string }{
		{`mkdir -p /a/b; cd /a; echo one >b/f; cp -r b c; mv c/f c/g; echo */*; cat c/g`, "b/f c/g\none\n", ""},
		{`mkdir /x/y`, "", "no such file or directory"},
		{`rm /etc; echo $?`, "1\n", "Is a directory"},
		{`apt-get update; echo $?`, "127\n", "apt-get: command not found"},
		{`grep -P x /etc/hosts; echo $?`, "2\n", "not simulated"},
		{`printf '#!/bin/sh\necho "$1"' >/usr/local/bin/say; say hi; chmod +x /usr/local/bin/say; say ho`, "ho\n", "Permission denied"},
		{`command -v kubeadm; command -v go || echo none`, "/usr/bin/kubeadm\nnone\n", ""},
		{`sh -c 'set -o pipefail; echo reached'; echo $?`, "2\n", "Illegal option"},
		{`sh -c 'a=(1 2)'; echo $?`, "2\n", "arrays"},
		{`bash -euo pipefail -c 'false | true; echo reached'; echo $?`, "1\n", ""},
		{`A=1 B=2; export A; bash -c 'echo "$A,$B,$1"' name three`, "1,,three\n", ""},
		{`printf 'a=1\n#b\nc=$3\n' | sed -e '/^#/d' -e 's/\(.\)=\(.*\)/\2:\1 &/'`, "1:a a=1\n$3:c c=$3\n", ""},
		{`echo a.b.c >/f; sed -i 's|\.|/|g' /f; grep -c 'a/b\|z' /f; grep -qF . /f || echo no dot`, "1\nno dot\n", ""},
		{`hostname | tr '[:upper:]' '[:lower:]' | base64 | base64 -d; hostname -i | cut -d. -f4`, "box\n4\n", ""},
		{`seq 5 | tail -n 2 | head -n 1 | tee /t | wc -l; cat /t`, "1\n4\n", ""},
		{`while read -r n; do echo "<$n>"; done < <(seq 2)`, "<1>\n<2>\n", ""},
		{`echo 'V=sourced' >/v; cd /; source v; sleep 1 & wait; echo $V`, "sourced\n", ""},
		{`ln -s /etc /e; cat /e/hostname; readlink /e; readlink -f /e/../e/hosts`, "Box\n/etc\n/etc/hosts\n", ""},
		{`printf '#!/bin/sh\n/again' >/again; chmod 755 /again; /again`, "", "fork: Resource temporarily unavailable"},
		{`printf '#!/bin/bash\r\necho hi\r\n' >/crlf; chmod +x /crlf; /crlf`, "", "command not found"},
	} {
		stdout, stderr := v.Run(t.Context(), test.script)
		assert.Equal(t, test.stdout, stdout, test.script)
		assert.Contains(t, stderr, test.stderr, test.script)
		assert.Equal(t, test.stderr == "", stderr == "", "%s: %s", test.script, stderr)
	}
}

func TestNoPathLeavesTheMachine(t *testing.T) {
	c := newCloud(t, guest.Config{})
	outside := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "secret"), []byte("precious"), 0o700))
	spec := c.machine("box", 4, "")
	relative, err := filepath.Rel(spec.OSDisk, outside)
	require.NoError(t, err)

	v := c.boot(spec)
	stdout, stderr := v.Run(t.Context(), strings.NewReplacer("ABSOLUTE", outside, "RELATIVE", relative).Replace(`
ln -s ABSOLUTE /absolute; ln -s RELATIVE /relative
for dir in ABSOLUTE /RELATIVE /absolute /relative; do
  cat $dir/secret; [[ -e $dir/secret ]] && echo precious; command -v $dir/secret; source $dir/secret
  echo spoilt >$dir/secret; touch $dir/new; rm -rf $dir/*
done; echo survived`))
	assert.Equal(t, "survived\n", stdout)
	assert.NotContains(t, stderr, "precious")
	assert.NotContains(t, stderr, spec.OSDisk)
	entries, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	content, err := os.ReadFile(filepath.Join(outside, "secret"))
	require.NoError(t, err)
	assert.Equal(t, "precious", string(content))
	// The real programs follow links by themselves.
	v.PowerOff()
	assert.NoFileExists(t, filepath.Join(spec.OSDisk, "absolute", "secret"))
}

func TestRunEndsWithItsContextOrTheMachine(t *testing.T) {
	c := newCloud(t, guest.Config{})
	v := c.boot(c.machine("box", 4, ""))
	ctx, cancel := context.WithCancel(t.Context())
	endDuringRun(ctx, t, v, "cancel", cancel)
	endDuringRun(t.Context(), t, v, "power-off", v.PowerOff)
}

func endDuringRun(ctx context.Context, t *testing.T, v vm, name string, end func()) {
	done := make(chan string)
	go func() {
		_, stderr := v.Run(ctx, "cat <(seq 100000); sleep infinity & echo before "+name+" >/dev/console; while true; do sleep 1; done | cat")
		done <- stderr
	}()
	v.await(t, "before "+name)
	end()
	assert.Contains(t, <-done, "context canceled")
}

func TestServicesStartAgainAndFirstBootStepsDoNot(t *testing.T) {
	c := newCloud(t, guest.Config{})
	v := c.boot(c.machine("box", 4, `#cloud-config
write_files:
  - path: /etc/systemd/system/greet.service
    content: |
      [Service]
      Type=oneshot
      Environment="WHO=dear world"
      ExecStart=/bin/sh -c 'echo "$1" >>/log' sh ${WHO}
      ExecStartPost=/bin/echo greeted
      [Install]
      WantedBy=multi-user.target
bootcmd: [echo bootcmd >>/log]
runcmd:
  - echo runcmd >>/log
  - [systemctl, enable, --now, greet]
`))
	v.PowerOff()
	v = c.boot(v.spec)
	v.await(t, "greet.service: greeted")
	assert.Equal(t, "bootcmd\nruncmd\ndear world\nbootcmd\ndear world\n", v.output(t, "cat /log"))
	assert.Equal(t, "active\ninactive\n", v.output(t, "systemctl is-active ssh; systemctl stop ssh; systemctl is-active ssh"))
}
