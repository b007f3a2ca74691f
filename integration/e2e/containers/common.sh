# What the scripts in this folder share. Each makes a cluster that has the image, and $dir/relay at /shared.
set -eu
cd "$(dirname "$0")/../../.."

image=localhost/azure-operator:e2e
make image IMAGE=$image

# Not in $TMPDIR: the path of a socket must be short, and /tmp may forbid running the relay.
dir=$(mktemp -d /var/tmp/e2e.XXXXXX)
trap 'delete_cluster; rm -rf "$dir"' EXIT
trap 'exit 130' INT TERM HUP
CGO_ENABLED=0 go build -o "$dir/relay/relay" ./integration/e2e/containers/relay
chmod -R a+rX "$dir/relay"

run_suite() {
	go test -tags "$TAGS,e2e" -count 1 -v -timeout 30m ./integration/e2e -cluster "$dir"
}
