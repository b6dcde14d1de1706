#!/usr/bin/env bash
# Copies the service's data from one MySQL to Vitess. docs/operations.md has the steps around it.
# It only reads from MySQL, so until an instance sells on Vitess, you can go back.
#
# Usage: move.sh MYSQL.cnf DATABASE VTGATE.cnf KEYSPACE
# Each file has a [client] section with host, port, user and password.
set -euo pipefail

die() { echo "move.sh: $*" >&2; exit 1; }
[[ $# -eq 4 ]] || die "usage: move.sh MYSQL.cnf DATABASE VTGATE.cnf KEYSPACE"
old=(--defaults-file="$1" --default-character-set=utf8mb4) database=$2
new=(--defaults-file="$3" --default-character-set=utf8mb4) sharded=$4 global=${4}_global

sharded_tables=(voucher voucher_order seckill_refused_payment seckill_campaign seckill_seat seckill_entry seckill_rank)
global_tables=(seckill_feed seckill_feed_mark seckill_secret)

ask_old() { mysql "${old[@]}" --skip-column-names --execute "$1" "$database"; }
# The OLAP workload has no limit on a query's time.
ask_new() { mysql "${new[@]}" --init-command="SET workload = 'olap'" --skip-column-names --execute "$2" "$1"; }

# copy KEYSPACE INSERT-OPTION TABLE... An insert of many rows goes to many shards, which only this session is allowed.
copy() {
	local keyspace=$1 option=$2
	shift 2
	mysqldump "${old[@]}" "$option" --no-create-info --complete-insert --hex-blob --compact --skip-tz-utc --skip-triggers \
		--single-transaction --no-tablespaces --loose-set-gtid-purged=OFF --loose-column-statistics=0 "$database" "$@" |
		mysql "${new[@]}" --init-command="SET transaction_mode = 'multi'" "$keyspace"
}

# check KEYSPACE TABLE [SUM]
check() {
	local query="SELECT COUNT(*), COALESCE(SUM(${3:-0}), 0) FROM $2" want got
	want=$(ask_old "$query")
	got=$(ask_new "$1" "$query")
	[[ $got == "$want" ]] || die "$2 differs after the copy. Is an instance still running? Make new keyspaces, and begin again."
	echo "$2: ${got%%[[:space:]]*} rows"
}

version='SELECT version FROM seckill_migrations WHERE NOT dirty'
old_version=$(ask_old "$version") || die "cannot read MySQL's schema version; run this release's \`seckill migrate up\` on it"
new_version=$(ask_new "$global" "$version") || die "cannot read Vitess's schema version; run this release's \`seckill migrate up\` on it"
[[ -n $old_version && $old_version == "$new_version" ]] ||
	die "the schema is at version '$old_version' on MySQL and '$new_version' on Vitess; run this release's \`seckill migrate up\` on both"

[[ $(ask_new "$global" 'SELECT COUNT(*) FROM seckill_vitess_migrations WHERE version >= 4 AND NOT dirty') == 1 ]] ||
	die "Vitess's schema is unfinished; run this release's \`seckill migrate up\` on it"

used=$(ask_new "$sharded" 'SELECT COUNT(*) FROM voucher')$(ask_new "$global" 'SELECT COUNT(*) FROM seckill_feed')
[[ $used == 00 ]] || die "$sharded has data already, and was left as it is; move into new keyspaces"

# One row there can have the events of vouchers that are about to part.
unpublished() { [[ $(ask_old 'SELECT COUNT(*) FROM seckill_outbox') != 0 ]]; }
! unpublished || die "some events are not published yet; run one instance on MySQL for a few seconds with no traffic, and stop it again"

copy "$sharded" --extended-insert "${sharded_tables[@]}"
copy "$global" --replace "${global_tables[@]}"

# The table's own counter is past the vouchers that were deleted too, so no ID is given twice.
definition=$(ask_old 'SHOW CREATE TABLE voucher')
next_id=1
[[ ! $definition =~ AUTO_INCREMENT=([0-9]+) ]] || next_id=${BASH_REMATCH[1]}
ask_new "$global" "UPDATE seckill_voucher_seq SET next_id = $next_id WHERE id = 0"

check "$sharded" voucher stock
check "$sharded" voucher_order version
for table in "${sharded_tables[@]:2}"; do check "$sharded" "$table"; done
check "$global" seckill_feed size
check "$global" seckill_feed_mark position
check "$global" seckill_secret
! unpublished || die "MySQL changed during the copy. Stop every instance, make new keyspaces, and begin again."
echo "Moved. The next voucher's ID is $next_id."
