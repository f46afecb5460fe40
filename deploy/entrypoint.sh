#!/bin/sh
# Numba reads only from a cache that it can write to, and the image is meant to run read-only.
set -eu
cp -RT /opt/urnstream/cache "$URNSTREAM_CACHE"
exec "$@"
