#!/bin/bash
# FUSE 3 refuses the option `nonempty`, which the driver always gives.
exec /usr/bin/ceph-fuse "${@/#nonempty/rw}"
