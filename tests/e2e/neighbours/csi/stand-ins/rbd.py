#!/usr/bin/env python3
"""Plays the kernel's part of `rbd map` and `rbd unmap`, with a copy of the image on a loop device."""

import argparse
import fcntl
import json
import os
import stat
import subprocess
from pathlib import Path

import rados
import rbd

DISKS = Path("/disks")
LOOP_MAJOR = 7
CHUNK = 1 << 20


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def open_image(mapping: dict[str, str]) -> rbd.Image:
    cluster = rados.Rados(rados_id=mapping["id"], conf={"mon_host": mapping["monitors"], "key": mapping["key"]})
    cluster.connect()
    context = cluster.open_ioctx(mapping["pool"])
    context.set_namespace(mapping["namespace"])
    return rbd.Image(context, mapping["name"])


def attach(copy: Path) -> str:
    with open(DISKS / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # The node's /dev has only the devices that it was shown.
        device = output("losetup", "--find").split()[0]
        if not os.path.exists(device):
            os.mknod(device, stat.S_IFBLK | 0o600, os.makedev(LOOP_MAJOR, int(device.removeprefix("/dev/loop"))))
        output("losetup", device, str(copy))
    return device


def map_image(spec: str, flags: argparse.Namespace) -> None:
    pool, *namespace, name = spec.split("/")
    mapping = {"pool": pool, "namespace": "".join(namespace), "name": name, "id": flags.id, "monitors": flags.m}
    mapping["key"] = Path(flags.keyfile).read_text().strip()
    copy = DISKS / spec.replace("/", "_")
    with open_image(mapping) as image, open(copy, "wb") as file:
        file.truncate(image.size())
        extents: list[tuple[int, int]] = []
        image.diff_iterate(0, image.size(), None, lambda start, length, _: extents.append((start, length)))
        for start, length in extents:
            os.pwrite(file.fileno(), image.read(start, length), start)
    mapping |= {"copy": str(copy), "device": attach(copy)}
    record_of(mapping["device"]).write_text(json.dumps(mapping))
    print(mapping["device"])


def unmap(spec: str) -> None:
    for mapping in mappings():
        if spec in (mapping["device"], "/".join(filter(None, map(mapping.get, ("pool", "namespace", "name"))))):
            output("sync", mapping["copy"])
            with open_image(mapping) as image, open(mapping["copy"], "rb") as file:
                for start in range(0, os.path.getsize(mapping["copy"]), CHUNK):
                    if (chunk := file.read(CHUNK)) != bytes(len(chunk)):
                        image.write(chunk, start)
            record_of(mapping["device"]).unlink()
            output("losetup", "--detach", mapping["device"])
            os.remove(mapping["copy"])


def record_of(device: str) -> Path:
    return DISKS / f"{Path(device).name}.json"


def mappings() -> list[dict[str, str]]:
    return [json.loads(record.read_text()) for record in DISKS.glob("*.json")]


parser = argparse.ArgumentParser()
for flag in ("--id", "-m", "--keyfile", "--device-type", "--options", "--format"):
    parser.add_argument(flag)
parser.add_argument("--read-only", action="store_true")
parser.add_argument("words", nargs=2)
arguments = parser.parse_args()
match arguments.words:
    case ["map", image_spec]:
        map_image(image_spec, arguments)
    case ["unmap", device_or_image]:
        unmap(device_or_image)
    case _:
        print(json.dumps([{key: value for key, value in it.items() if key != "key"} for it in mappings()]))
