own=$(etcd_header "$(own_etcd)" member_id) || fail "etcd does not answer, or has no quorum"
members=$(etcd_members) || fail "etcd does not list its members"
members_to_remove=
for member in $members; do
  # A member that has never started has no name, and etcd takes only one learner at a time.
  name=$(field name "$member")
  if [[ " $NAMES " == *" $name "* || "$member" == *"\"$PEER_URL\""* || (-z "$name" && "$member" == *'"isLearner":true'*) ]]; then
    id=$(field ID "$member")
    [[ "$id" != "$own" ]] || fail "a master cannot forget itself"
    members_to_remove+=" $id"
  fi
done
# etcd keeps a member that works until those that do not are gone, so each is tried.
removed=true
for id in $members_to_remove; do
  remove_member "$id" || removed=false
done
[[ "$removed" == true ]] || fail "etcd does not remove the member: the others may be too few, or only just connected"
for name in $NAMES; do
  delete_master "$name" || fail "the API server does not delete the node"
done
