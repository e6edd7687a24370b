# Makes the snapshot SNAPSHOT the data of the Redis that is about to start, once. It can be interrupted at any line.
# With its append-only file on, Redis ignores a dump.rdb. So the snapshot becomes the base of a new append-only file.
set -eu
cd /data
if [ -e "restored-$SNAPSHOT" ]; then
  exit 0
fi
if ! redis-check-rdb "/backups/$SNAPSHOT" >/dev/null; then
  echo "$SNAPSHOT is missing or damaged, so nothing was changed. Set backup.restoreFrom to one of these:" >&2
  ls /backups >&2
  exit 1
fi
rm -rf restoring
mkdir restoring
cp "/backups/$SNAPSHOT" restoring/appendonly.aof.1.base.rdb
echo "file appendonly.aof.1.base.rdb seq 1 type b" >restoring/appendonly.aof.manifest
if [ -e appendonlydir ]; then
  mv appendonlydir "replaced-$(date -u +%Y%m%d-%H%M%S)"
fi
mv restoring appendonlydir
sync
touch "restored-$SNAPSHOT"
sync
