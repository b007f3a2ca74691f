own=$(etcd_header 127.0.0.1 member_id) || fail "etcd does not answer, or has no quorum"
members=$(etcd_members) || fail "etcd does not list its members"
members_to_remove=
for member in $members; do
  if [[ "$member" == *"\"name\":\"$NAME\""* || "$member" == *"\"$PEER_URL\""* ]]; then
    id=$(field ID "$member")
    [[ "$id" != "$own" ]] || fail "a master cannot forget itself"
    members_to_remove+=" $id"
  fi
done
for id in $members_to_remove; do
  remove_member "$id" || fail "etcd does not remove the member: the others may be too few, or only just connected"
done
delete_master "$NAME" || fail "the API server does not delete the node"
