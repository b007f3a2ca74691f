set -fuo pipefail

fail() {
  echo "report fails: $*"
  exit 1
}

resume_kubelet() {
  release_kubelet && systemctl start kubelet
}

echo "report begins"
