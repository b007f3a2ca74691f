#!/bin/bash
# assemble.sh VERSION FOLDER fills the folder with what a machine image of that Kubernetes has besides
# Debian: its programs, and the images of its pods. nodes.mk says in variables where the parts are.
set -euo pipefail

version=$1 out=$2.new kubernetes=$CACHE/kubernetes-$1 here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work" "$out"' EXIT
rm -rf "$out"
install -D -t "$out/usr/bin" "$kubernetes"/{kubeadm,kubelet,kubectl} "$RUNTIME"/{containerd,containerd-shim-runc-v2,ctr,crictl}
mkdir -p "$out/usr/share/images"

# image NAME ARGUMENTS
image() {
  bin/image -o "$out/usr/share/images/${1//[\/:]/_}.tar" -tag "$@"
}

etcd_image() {
  image "$1" "$2"/etcd=/usr/local/bin/etcd "$2"/etcdctl=/usr/local/bin/etcdctl "$2"/etcdutl=/usr/local/bin/etcdutl
}

# kube-proxy and Flannel run iptables, and Flannel's init containers cp.
mkdir "$work/debian"
tar -C "$work/debian" -xf "$DEBIAN" --no-same-owner --exclude ./dev --wildcards ./lib ./bin ./sbin './lib64*' './usr/lib64*' ./etc/protocols \
  ./usr/bin/{busybox,catatonit} ./usr/sbin/xtables-nft-multi './usr/lib/*-linux-gnu/'{xtables,'ld-linux*','lib'{c,m,resolv,mnl,nftnl,xtables}'.so.*'}
for command in cp sed sh; do ln -s busybox "$work/debian/usr/bin/$command"; done
for command in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "$work/debian/usr/sbin/$command"; done
tar -C "$work/debian" -cf "$work/base.tar" --owner 0 --group 0 .

# kubeadm_images VERSION prints the name of each, and of its program.
kubeadm_images() {
  "$CACHE/kubernetes-$1/kubeadm" config images list --kubernetes-version "$1" | sed -E 's|.*/(.*):.*|& \1|'
}

while read -r name program; do
  case $program in
  pause) image "$name" -entrypoint '/pause -P' "$work/debian/usr/bin/catatonit=/pause"; pause=$name ;;
  etcd) etcd_image "$name" "$kubernetes"; etcd=${name%:*} ;;
  coredns | kube-proxy) ;;
  *) image "$name" "$kubernetes/$program=/usr/local/bin/$program" ;;
  esac
done < <(kubeadm_images "$version")
etcd_image "$etcd:${OTHER_ETCD##*-}-0" "$OTHER_ETCD"

image localhost/busybox:debian -base "$work/base.tar" -entrypoint busybox

flannel_image() {
  grep -o "ghcr.io/flannel-io/$1:[^\"]*" service/internal/resource/addons/catalog.go
}
image "$(flannel_image flannel)" -base "$work/base.tar" "$RUNTIME/flanneld=/opt/bin/flanneld"
image "$(flannel_image flannel-cni-plugin)" -base "$work/base.tar" "$here/flannel=/flannel"

# The add-ons follow the control plane's version, which need not be this machine's.
CGO_ENABLED=0 go build -ldflags '-s -w' -o "$work/addon" "./$here/addon"
for other in $VERSIONS; do
  while read -r name program; do
    case $program in
    coredns) image "$name" -entrypoint /coredns -user 65532:65532 "$RUNTIME/coredns=/coredns" ;;
    kube-proxy) image "$name" -base "$work/base.tar" "$CACHE/kubernetes-$other/$program=/$program" "$here/$program=/usr/local/bin/$program" ;;
    esac
  done < <(kubeadm_images "$other")
  minor=$(cut -d . -f 2 <<<"$other")
  tag=$(awk -F '"' -v row="^\t$minor:" '$0 ~ row { print $4 }' service/internal/model/minors.go)
  for program in cloud-{node,controller}-manager; do
    image "mcr.microsoft.com/oss/v2/kubernetes/azure-$program:$tag" "$work/addon=/usr/local/bin/$program"
  done
done

mkdir -p "$out/etc/containerd/conf.d"
printf "version = 3\n[plugins.'io.containerd.cri.v1.images'.pinned_images]\nsandbox = '%s'\n" "$pause" >"$out/etc/containerd/conf.d/pause.toml"

rm -rf "$2"
mv "$out" "$2"
