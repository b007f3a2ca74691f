hold_kubelet || fail "the kubelet cannot be stopped"
# Given time, the API server would go on taking writes while it drains.
stop_container kube-apiserver 0 || fail "the API server cannot be stopped"
running=$(containers kube-apiserver) && [[ -z "$running" ]] || fail "the API server still runs"
