# boot.sh ADDRESS UUID DISK=MAJOR:MINOR... is the container's first process. It does what Azure's
# firmware, the kernel, udev and DHCP would, and then becomes systemd.
set -euo pipefail
address=$1 uuid=$2
shift 2

# private PATH TEXT mounts a file over one that is the same for the whole computer.
private() {
  local file
  [[ -e "$1" ]] || return 0
  file=$(mktemp -p /dev/private)
  printf '%s' "$2" >"$file"
  chmod 644 "$file"
  mount --bind "$file" "$1"
}

# Only the network's sysctls are the container's own. The others stay read-only.
confine_sysctls() {
  local name
  mkdir /dev/private
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,rw /proc/sys/net
  # The kubelet does not start unless it can write these.
  for name in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
    private "/proc/sys/$name" "$(<"/proc/sys/$name")"$'\n'
  done
  private /proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"$'\n'
  private /proc/swaps $'Filename\tType\tSize\tUsed\tPriority\n'
  ln -s null /dev/kmsg
}

open_cgroups() {
  # With cgroup v1, a runc that is interrupted can leave a process frozen, and the container could then never be killed.
  if mountpoint -q /sys/fs/cgroup/freezer; then
    umount /sys/fs/cgroup/freezer
    mount -t tmpfs -o ro tmpfs /sys/fs/cgroup/freezer
  fi
  findmnt --noheadings --list --types cgroup,cgroup2 --output TARGET | xargs -n 1 mount -o remount,bind,rw
}

# add_disks DISK=MAJOR:MINOR... makes them the only ones that programs find.
add_disks() {
  local disk number device name partitions=$'major minor  #blocks  name\n\n'
  mkdir -p /dev/disk/azure/scsi1 /dev/private/sys/{block,dev/block,class/{block,net,dmi/id}}
  for disk; do
    number=${disk#*=} device=$(readlink -f "/sys/dev/block/${disk#*=}")
    name=${device##*/}
    mknod "/dev/$name" b "${number%:*}" "${number#*:}"
    if [[ "$disk" == os=* ]]; then
      ln -s "../../$name" /dev/disk/azure/root
    else
      ln -s "../../../$name" "/dev/disk/azure/scsi1/lun${disk%=*}"
    fi
    ln -s "..${device#/sys}" /dev/private/sys/block/
    ln -s "../..${device#/sys}" /dev/private/sys/class/block/
    ln -s "../..${device#/sys}" "/dev/private/sys/dev/block/$number"
    partitions+=" ${number/:/ } $(($(<"$device/size") / 2)) $name"$'\n'
  done
  private /proc/partitions "$partitions"
  private /proc/diskstats ''
  echo "$uuid" >/dev/private/sys/class/dmi/id/product_uuid
  mount --bind /sys/class/net /dev/private/sys/class/net
  for name in block dev/block class; do
    mount --rbind "/dev/private/sys/$name" "/sys/$name"
  done
}

# The simulator reads and writes eth0's packets.
connect() {
  local bits
  ip tuntap add eth0 mode tun
  ip address add "$address/32" dev eth0
  ip link set eth0 up
  ip route add default dev eth0
  # The simulator's public addresses are in 127.0.0.0/8, above 127.0.255.255. Its router maps them back.
  for bits in {0..7}; do
    ip route add table local "127.$((1 << bits)).0.0/$((16 - bits))" dev eth0 src "$address"
  done
  iptables -t nat -A OUTPUT -o eth0 -d 127.0.0.0/8 -j NETMAP --to 240.0.0.0/8
  sysctl -q net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
}

# The OS disk holds what differs from the image, and whole the folders that cannot be on an overlay.
mount_root() {
  local dir
  blkid /dev/disk/azure/root >/dev/null || mkfs.ext4 -q -O ^has_journal -E lazy_itable_init=1,nodiscard /dev/disk/azure/root
  mount -o noinit_itable,nobarrier /dev/disk/azure/root /media
  mkdir -p /media/{upper,work,containerd,kubelet}
  mount -t overlay -o lowerdir=/kubernetes:/,upperdir=/media/upper,workdir=/media/work overlay /mnt
  for dir in containerd kubelet; do
    mount --mkdir --bind "/media/$dir" "/mnt/var/lib/$dir"
  done
  mount -t tmpfs -o mode=755 tmpfs /mnt/run
  for dir in /proc /sys /dev /boot /run/azuresim /shared; do
    [[ ! -e "$dir" ]] || mount --mkdir --rbind "$dir" "/mnt$dir"
  done
}

# install_image finishes the image, on a new OS disk.
install_image() {
  cp -r /boot/root/. /
  chmod 755 /usr/local/bin/*
  mkdir -p /etc/kubernetes/manifests /etc/cni/net.d /opt/cni/bin /var/lib/cloud/seed/nocloud
  ln -s /usr/lib/cni/* /opt/cni/bin/
  cp /run/azuresim/{meta-data,user-data} /var/lib/cloud/seed/nocloud/
  echo '127.0.0.1 localhost' >/etc/hosts
  echo 'nameserver 168.63.129.16' >/etc/resolv.conf
  echo "$HOSTNAME" >/etc/hostname
  echo "${uuid//-/}" >/etc/machine-id
  systemctl --quiet --root / enable containerd kubelet import-images mount-disks provisioned booted
  # These would change the computer that runs the container, or only cost time.
  systemctl --quiet --root / mask systemd-{binfmt,sysctl,modules-load,random-seed,pstore,logind}.service systemd-journald-audit.socket \
    proc-sys-fs-binfmt_misc.{auto,}mount {sys-kernel-{config,debug,tracing},sys-fs-fuse-connections,dev-hugepages}.mount \
    {getty,swap,timers}.target console-getty.service e2scrub_reap.service
  touch /etc/azuresim-installed
}

confine_sysctls
open_cgroups
add_disks "$@"
connect
mount_root
cd /mnt
pivot_root . mnt
umount --lazy /mnt
mount --make-rshared /
setsid /run/azuresim/agent nic &
[[ -e /etc/azuresim-installed ]] || install_image
exec /usr/lib/systemd/systemd --log-color=false
