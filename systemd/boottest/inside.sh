#!/bin/bash
# Runs as root in the container that run.sh boots, and does what docs/service.md tells an operator to.
# It installs and purges the package, so never run it on a machine that matters.
set -Eeuo pipefail
[ "$(systemd-detect-virt --container)" = systemd-nspawn ]
unit=webmcp-watcher etc=/etc/webmcp-watcher state=/var/lib/webmcp-watcher cache=/var/cache/webmcp-watcher
trap 'echo "FAILED at line $LINENO ${BASH_LINENO[*]}"; journalctl -u $unit -n 40 --no-pager; cat /run/received' ERR
# The console gets its lines by way of the journal, which ends with the container.
trap 'journalctl --sync' EXIT

step() { echo "== $*"; }
property() { systemctl show --value -p "$1" $unit; }
is() { [ "$(property "$1")" = "$2" ]; }
logged() { [ "$(journalctl -u $unit -o cat "${@:3}" | grep -c -- "$2" || true)" -ge "$1" ]; }
received() { [ "$(wc -l </run/received)" = "$1" ]; }
exits() { local code=0; "${@:2}" || code=$?; [ $code = "$1" ]; }
soon() { for _ in {1..900}; do "$@" && return; sleep 0.1; done; return 1; }
processes() { [ "$(pgrep -c -u $unit || true)" = "$1" ]; }
renderer() { pgrep -u $unit -f -- --type=renderer >/run/renderers; }
old_name() { sed -i 's/document\.modelContext/navigator.modelContext/' /srv/site/*.js; }
repair() { cp /given/site/* /srv/site/; }

echo "127.0.0.1 localhost $HOSTNAME" >/etc/hosts
cp -r /given/site /srv/site
: >/run/received
systemd-run --quiet node /given/receiver.mjs
systemd-run --quiet node /given/gitserver.mjs
useradd -m git
install -d -o git /srv/git
sudo -iu git sh -ec 'cp -r /given/battery . && git init -q -b main && git add battery &&
	git -c user.name=Dev -c user.email=dev@example.org commit -qm First &&
	git clone -q --bare . /srv/git/site.git && git -C /srv/git/site.git update-server-info'
battery=battery
config() {
	cat <<-YAML
		schedule: "@every 1h"
		listen: 127.0.0.1:9470
		sources: {spec: false, chrome: false, sdks: [], mcp_protocol: false}
		sites: [{name: workshops, dir: /srv/site, battery: $battery, polyfill: /given/polyfill.js, mcp: {command: ["\${WATCHER_BIN}", example-server]}}]
	YAML
	printf '%s\n' "$@"
}
notify='notify: {webhook: {url_file: secrets/webhook}}'

step "the binary from go install runs a cycle for an ordinary user"
useradd -m alice
cp -r /given/battery ~alice/
config >~alice/config.yaml
sudo -iu alice /given/go-bin/watcher check-now --format json | grep '"passed": *24'

step "the package installs, and starts nothing"
dpkg -i /given/package.deb
is ActiveState inactive

step "with no secret, the service does not start"
battery='{git: "http://127.0.0.1:8098/site.git", token_file: secrets/git-token}'
config "$notify" >$etc/config.yaml
exits 1 systemctl start $unit
is ExecMainStatus 64
soon logged 1 'Try: .*restart' --priority warning
systemctl stop $unit

step "with secrets that only root can read, it fetches the battery from git and runs it in Chromium's sandbox"
(umask 077 && echo http://127.0.0.1:8099/hush >$etc/secrets/webhook && echo hush-token >$etc/secrets/git-token)
sudo watcher doctor
rm -r $cache/git # the daemon has to fetch it too
systemctl enable --now $unit
soon renderer
exits 1 pgrep -u $unit -f -- --no-sandbox
[ "$(awk '/^NSpid/ { print NF - 1 }' "/proc/$(head -1 /run/renderers)/status")" -gt 1 ]
soon logged 1 'cycle done.*outcome=pass'
received 1
curl -fsS http://127.0.0.1:9470/healthz

step "idle, it is one process"
soon processes 1
rss=$(ps -o rss= -p "$(property MainPID)")
grep Rss "/proc/$(property MainPID)/status"

step "sudo uses the service's state, secret and user"
cd /root
old_name
sudo watcher check-now &
soon renderer
exits 1 pgrep -u root chromium
exits 1 wait $!
received 2
sudo watcher history
[ -z "$(find $state $cache ! -user $unit)" ]
exits 64 sudo -iu alice watcher status --config $etc/config.yaml

step "a deploy key that only root can read serves the daemon, and sudo"
ssh-keygen -q -t ed25519 -N '' -f $etc/secrets/deploy-key
install -D -m 644 $etc/secrets/deploy-key.pub ~git/.ssh/authorized_keys
battery='{git: "git@127.0.0.1:/srv/git/site.git", ssh_key_file: secrets/deploy-key}'
config "$notify" >$etc/config.yaml
systemctl start systemd-user-sessions ssh
exits 1 grep -rq hush-token $cache/git
rm -r $cache/git
systemctl restart $unit
soon logged 1 'cycle done.*outcome=fail' "_SYSTEMD_INVOCATION_ID=$(property InvocationID)"
exits 1 logged 1 'cannot read a source'
sudo watcher battery mcp
exits 1 grep -rqF -- "$(sed -n 4p $etc/secrets/deploy-key)" $cache/git

step "without the secret, a command leaves its message for the daemon"
cp -r /given/battery $etc/
chown -R $unit: $etc/battery
battery=battery
config "$notify" >$etc/config.yaml
repair
exits 3 sudo -u $unit watcher check-now --config $etc/config.yaml
received 2
systemctl reload $unit
soon received 3

step "a bad config is refused, and the old one goes on"
pid=$(property MainPID)
config "$notify" 'shedule: oops' >$etc/config.yaml
systemctl reload $unit
soon logged 1 'refused.*shedule' --priority err
soon is ActiveState active
is MainPID "$pid"
curl -fsS http://127.0.0.1:9470/healthz

step "a browser runs from the cache, though that is mounted noexec"
systemctl stop $unit
is Result success
mount -t tmpfs -o noexec,mode=755 tmpfs /var/cache
mkdir -p $cache/own
cp -r /usr/lib/chromium $cache/own/
config "$notify" "browser: {path: $cache/own/chromium/chromium}" >$etc/config.yaml
systemctl start $unit

step "a stop in mid-run exits 0 and leaves no browser; the next start makes up for it"
soon renderer
systemctl stop $unit
is ExecMainStatus 0
processes 0
systemctl start $unit
soon logged 1 'cycle done.*outcome=pass' "_SYSTEMD_INVOCATION_ID=$(property InvocationID)"

step "the watchdog restarts a frozen daemon, and only that"
mkdir /run/systemd/system/$unit.service.d
printf '[Service]\nWatchdogSec=3\nRestartSec=1\n' >/run/systemd/system/$unit.service.d/quick.conf
systemctl daemon-reload
systemctl restart $unit
sleep 7
is NRestarts 0
kill -STOP "$(property MainPID)"
soon is NRestarts 1
soon is ActiveState active

step "the unit's filters let Landlock confine a command"
cat >/run/systemd/system/$unit.service.d/quick.conf <<-UNIT
	[Service]
	ExecStartPre=/usr/bin/watcher confined --write=/tmp -- sh -c "touch /tmp/open && ! ls $state"
UNIT
systemctl daemon-reload
systemctl restart $unit

step "an upgrade restarts it, and keeps the config"
pid=$(property MainPID)
dpkg -i /given/package.deb
is ActiveState active
exits 1 is MainPID "$pid"
grep -q workshops $etc/config.yaml

step "a backup restores"
systemctl stop $unit
tar -C / -czf /root/backup.tar.gz etc/$unit var/lib/$unit
find $state -mindepth 1 -delete
tar -C / -xzf /root/backup.tar.gz
systemctl start $unit
sudo watcher show 2 >/run/shown
grep 'A deploy broke' /run/shown

step "nothing was said twice, and the secret is nowhere"
cat /run/received
received 3
exits 1 logged 1 hush
exits 1 grep -rq hush $state

step "sudo can freeze"
config "$notify" >$etc/config.yaml
echo '# edited' >>$etc/battery/cases.yaml
sudo watcher freeze --capture --reason "A comment"

step "a purge stops it, and keeps the secrets"
dpkg --purge $unit
processes 0
[ ! -e $state ]
[ -e $etc/secrets/webhook ]

# Last, so that a miss hides no other step.
step "idle, it had under 40 MB resident: $rss KiB"
[ $((rss * 1024)) -lt 40000000 ]
echo PASS
