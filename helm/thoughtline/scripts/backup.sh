# Writes a snapshot of the Redis at REDIS_HOST, and keeps the latest KEEP. A snapshot gets its name only once it is whole.
set -eu
umask 077
cd /backups
name="thoughtline-$(date -u +%Y%m%d-%H%M%S).rdb"
redis-cli -h "$REDIS_HOST" -p 6379 --rdb draft
redis-check-rdb draft >/dev/null
mv draft "$name"
sync
ls -r thoughtline-*.rdb | tail -n "+$((KEEP + 1))" | xargs rm -f
echo "The snapshots are now:"
ls -r thoughtline-*.rdb
