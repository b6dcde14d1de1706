#!/usr/bin/env bash
# Installs the programs that the tests use into .servers, and starts nothing.
# What is already there is left alone. Only MySQL, Redis and the linters must
# install: for any other that this machine cannot have, it says what to do.
#
# Usage: scripts/servers.sh [core|lint|cluster|vitess|packages|all]
set -euo pipefail
cd "$(dirname "$0")/.."

servers=$PWD/.servers
core=(mysql-server=8.4.2 redis-server=8.8.0)
cluster=(mysql-client=8.4.2 nginx=1.31.1 etcd=3.4.16)
others=("${cluster[@]}" prometheus=2.34.0 wrk=4.2.0 docker-compose=5.5.1)
kubernetes=(kubernetes-server=1.34.3 kustomize=5.8.1)
vitess=v0.24.4 # which is Vitess 24.0.4
linters=(golangci-lint=2.12.2 actionlint=1.7.12)

have() { command -v "$1" >/dev/null; }
die() { echo "servers.sh: $*" >&2; exit 1; }

# from_conda FOLDER NAME=VERSION... installs those that the folder lacks.
from_conda() {
	local prefix=$servers/$1 missing=() spec verb=create
	shift
	for spec in "$@"; do
		compgen -G "$prefix/conda-meta/${spec/=/-}-*.json" >/dev/null || missing+=("$spec")
	done
	[[ ${#missing[@]} -gt 0 ]] || return 0
	have micromamba || { echo "micromamba is needed to install ${missing[*]}: see CONTRIBUTING.md" >&2 && return 1; }
	[[ -d $prefix/conda-meta ]] && verb=install
	echo "Installing ${missing[*]}"
	micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${missing[@]}"
}

# advise PROGRAM... says how to get what could not be installed, and what needs it.
advise() {
	local program brew apt needed_by
	for program in "$@"; do
		brew=$program apt=$program needed_by="some tests"
		case $program in
		mysql-server) brew=mysql@8.4 apt="mysql-server (on Debian, from MySQL's own repository)" needed_by="make cluster and most tests" ;;
		redis-server) brew=redis needed_by="make cluster and most tests" ;;
		nginx) apt="nginx (1.27.3 or later, as in nginx's own repository)" needed_by="make cluster" ;;
		wrk) needed_by="make bench" ;;
		mysql-client) brew=mysql-client@8.4 apt=default-mysql-client ;;
		mariadb) apt=mariadb-server ;;
		etcd) apt=etcd-server ;;
		java) brew=openjdk apt=default-jre-headless ;;
		chromium) brew="--cask chromium" ;;
		jmeter) apt="jmeter jmeter-http" needed_by="make jmeter" ;;
		zookeeper)
			echo "Not installed: zookeeper. For its tests, unpack a release and set ZOOKEEPER_HOME."
			continue
			;;
		kubernetes-server | kustomize)
			echo "Not installed: $program. Only the test of deploy/kubernetes needs it."
			continue
			;;
		esac
		if [[ $(uname) == Darwin ]]; then
			echo "Not installed: $program. For $needed_by put it on the PATH: brew install $brew"
		else
			echo "Not installed: $program. For $needed_by put it on the PATH: sudo apt-get install $apt"
		fi
	done
}

# each_from_conda FOLDER NAME=VERSION... installs what it can, and fails if that is
# not all. conda-forge lacks some for macOS or ARM, and one would fail them all.
each_from_conda() {
	local folder=$1 spec status=0
	shift
	from_conda "$folder" "$@" 2>/dev/null && return
	for spec in "$@"; do
		from_conda "$folder" "$spec" || { advise "${spec%=*}" && status=1; }
	done
	return $status
}

# MariaDB and ZooKeeper are unpacked from Debian's packages. Installing them
# would need root, and would start them as system services.
from_debian() {
	[[ ! -d $servers/debian ]] || return 0
	echo "Unpacking MariaDB and ZooKeeper"
	local work=$servers/debian.partial deb library libraries
	rm -rf "$work"
	mkdir -p "$work"/{lists/partial,cache,debs,root/lib}
	local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
		-o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
	"${apt[@]}" update
	libraries=$("${apt[@]}" --simulate --no-install-recommends install mariadb-server-core | awk '/^Inst lib/ { print $2 }')
	# shellcheck disable=SC2086 # one word for each library
	(cd "$work/debs" && "${apt[@]}" download mariadb-server-core mariadb-client-core $libraries \
		libzookeeper-java libdropwizard-metrics-java libsnappy-java libslf4j-java)
	for deb in "$work"/debs/*.deb; do
		dpkg-deb --extract "$deb" "$work/root"
	done
	for library in "$work"/root/usr/lib/*-linux-gnu/*.so.*; do
		[[ ! -e $library ]] || ln -s "../${library#"$work/root/"}" "$work/root/lib/"
	done
	mv "$work/root" "$servers/debian"
	rm -rf "$work"
}

# from_source builds Vitess, which neither conda-forge nor Debian has. That takes a module of
# its own, since `go install` refuses Vitess's go.mod and ours is to stay free of it.
from_source() {
	local prefix=$servers/vitess
	[[ ! -e $prefix/$vitess ]] || return 0
	! { have vtgate && have vttablet && have vtctld && have vtctldclient; } || return 0
	have go || { echo "Go is needed to build Vitess." >&2 && return 1; }
	echo "Building Vitess $vitess. That takes some minutes, once."
	rm -rf "$prefix" && mkdir -p "$prefix" && (
		cd "$prefix" && export GOFLAGS=-buildvcs=false GOWORK=off GOGC=400 &&
			go mod init programs 2>/dev/null &&
			{ go get -tool vitess.io/vitess/go/cmd/{vtgate,vttablet,vtctld,vtctldclient}@"$vitess" 2>get.log || ! tail get.log >&2; } &&
			go build -gcflags=all=-dwarf=false -ldflags='-s -w' -o bin/ tool && : >"$vitess"
	)
}

# from_system PROGRAM=PACKAGES... installs the clients that are not on the PATH.
from_system() {
	local pair updated=
	for pair in "$@"; do
		have "${pair%=*}" && continue
		if [[ $EUID -eq 0 ]] && have apt-get; then
			echo "Installing ${pair#*=}"
			[[ -n $updated ]] || { apt-get -qq update && updated=yes; } || true # the install then says why
			# shellcheck disable=SC2086 # one word for each package
			DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends install ${pair#*=} >/dev/null && continue
		fi
		advise "${pair%=*}"
	done
}

case ${1:-all} in
core)
	each_from_conda conda "${core[@]}"
	;;
lint)
	from_conda lint "${linters[@]}"
	;;
debian)
	from_debian
	;;
vitess)
	from_source
	;;
cluster) # what make cluster-vitess and make test-vitess need
	each_from_conda conda "${core[@]}" "${cluster[@]}" || true # any that the PATH lacks too is named when it is needed
	from_source
	;;
packages | all)
	status=0
	each_from_conda conda "${core[@]}" || status=1
	each_from_conda conda "${others[@]}" || true
	each_from_conda kubernetes "${kubernetes[@]}" || true
	# In a shell of its own, since set -e has no effect on the left of ||.
	{ have apt-get && "$BASH" scripts/servers.sh debian; } || advise mariadb zookeeper
	from_system chromium=chromium java=default-jre-headless jmeter="jmeter jmeter-http" curl=curl jq=jq wget=wget
	[[ ${1:-all} == packages ]] || from_source || echo "Not installed: Vitess. Only its own tests, faults and benchmarks need it."
	exit $status
	;;
*)
	die "unknown set '$1': use core, lint, cluster, vitess, packages or all"
	;;
esac
