# With the kubelet held, a master that is still trying to join cannot start etcd again.
hold_kubelet || fail "the kubelet cannot be stopped"
# Without its etcd, the API server would keep its clients waiting. This way they connect to another.
stop_container kube-apiserver 5 || fail "the API server cannot be stopped"
# If the leader were removed, no write would be taken until the next election. Any other member refuses this.
if own=$(etcd_header "$(own_etcd)" member_id) && members=$(etcd_members); then
  for member in $members; do
    id=$(field ID "$member")
    if [[ "$id" != "$own" ]] && member_host "$member" >/dev/null; then
      etcd_at "$(own_etcd)" maintenance/transfer-leadership "{\"targetID\":\"$id\"}" >/dev/null 2>&1
      break
    fi
  done
fi
