# An internal load balancer drops a connection that it would send back to its
# source, so a master that serves the API must call itself.
call_own_api() {
  if [[ -n "$HAIRPIN_HOST" ]]; then
    echo "127.0.0.1 $HAIRPIN_HOST" >>/etc/hosts
  fi
}

init_cluster() {
  retry kubeadm init --config "$INIT_CONFIG" "${INIT_FLAGS[@]}"
}

# kubeadm puts only the first CA into a kubeconfig, and during a rotation other masters may serve with the second.
trust_both() {
  if [[ "$ROTATING" == true ]]; then
    sed -i "s|certificate-authority-data: .*|certificate-authority-data: $(base64 -w0 /etc/kubernetes/pki/ca.crt)|" "/etc/kubernetes/$1.conf"
  fi
}

# resume rebuilds what lived on the OS disk around an existing etcd member.
# etcd takes its peers from its data and ignores those in the new manifest.
resume() {
  kubeadm init phase certs all --config "$INIT_CONFIG"
  kubeadm init phase kubeconfig all --config "$INIT_CONFIG"
  trust_both admin
  trust_both kubelet
  if [[ -n "$RESTORE" && ! -e "$RESTORES/$RESTORE" ]]; then
    force_new_cluster
  elif [[ -n "$ETCD_UPGRADE" && ! -e "$UPGRADES/$ETCD_UPGRADE" ]]; then
    note_revision
  fi
  kubeadm init phase etcd local --config "$INIT_CONFIG"
  kubeadm init phase control-plane all --config "$INIT_CONFIG"
  release_kubelet
  kubeadm init phase kubelet-start --config "$INIT_CONFIG"
  if [[ -n "$RESTORE" ]]; then
    retry delete_former_masters
    # Masters that join take their version from here, and the snapshot may be from before an upgrade.
    retry kubeadm init phase upload-config kubeadm --config "$INIT_CONFIG"
  fi
  retry kubeadm init phase mark-control-plane --config "$INIT_CONFIG"
  kubeadm init phase kubelet-finalize all --config "$INIT_CONFIG"
}

# etcd creates its log a moment before it writes its first member there. If the VM died in between,
# etcd would never have a leader. grep exits with 1 only if it could read the log.
move_aside_empty_member() {
  local status=0
  grep -qs peerURLs "$ETCD_DATA/member/wal/0000000000000000-0000000000000000.wal" || status=$?
  if [[ "$status" -eq 1 ]]; then
    mv "$ETCD_DATA/member" "$ETCD_MOUNT/empty-member-$(date +%s)"
  fi
}

if ! mountpoint -q "$ETCD_MOUNT"; then
  echo "bootstrap: the etcd disk is not mounted at $ETCD_MOUNT, stopping" >&2
  exit 1
fi
undo_unfinished_restore
if [[ "$MAY_INIT" == true ]]; then
  move_aside_empty_member
fi

# Without its write-ahead log a member is no member: etcd would start afresh.
if [[ -d "$ETCD_DATA/member/wal" ]]; then
  call_own_api
  resume
  if [[ "$MAY_INIT" == true ]]; then
    # The previous VM may have died between starting etcd and the last phase.
    init_cluster
  fi
elif [[ -n "$RESTORE" ]]; then
  echo "bootstrap: there is no etcd member to restore in $ETCD_DATA, stopping" >&2
  exit 1
elif [[ "$MAY_INIT" == true ]]; then
  call_own_api
  retry kubeadm init phase preflight --config "$INIT_CONFIG"
  init_cluster
else
  # admin.conf, signed with the CA's key, stands in for a join token.
  kubeadm init phase kubeconfig admin --config "$INIT_CONFIG"
  trust_both admin
  join_cluster
  call_own_api
fi
touch "$DONE"
