import os
import select
import socket
from contextlib import contextmanager

import numpy as np
import pytest
import serial
from fake_autopilot import (
    battery,
    eventually,
    free_port,
    near,
    pack,
    position,
    repeating,
    scenario_with,
    state,
    udp_socket,
    unpack,
)

from aerial_fl.errors import InputError
from aerial_fl.vehicles.sources import check_vehicles, open_sources

HERE_M = (10, 20, 50)


@contextmanager
def attach(connection, count=1, **settings):
    scenario = scenario_with("mavlink", count, vehicles__connection=connection, **settings)
    check_vehicles(scenario)
    with open_sources(scenario, scenario.drones, fog=True, work_dir=None) as sources:
        yield [*sources.drones.values(), *filter(None, [sources.fog])]


def test_twelve_drones_and_the_fog_share_a_link_in_both_versions_amid_noise():
    address, noise = ("127.0.0.1", free_port()), np.random.default_rng(0)

    def send():
        for system_id in range(1, 14):
            frames = pack(
                [position((system_id, 0, 50)), battery(system_id)], system_id, mavlink1=system_id % 2
            )
            camera = pack([position((500, 0, 0)), battery(0, 3)], system_id, component=100)
            for datagram in (noise.bytes(60), frames[:20], frames, camera):
                sender.sendto(datagram, address)

    with udp_socket() as sender, attach(f"udpin:127.0.0.1:{address[1]}", 12, fog__vehicle={}) as sources:
        assert not sources[0].read(0).settled
        with repeating(send):
            eventually(lambda: all(near(source, (n, 0, 50)) for n, source in enumerate(sources, 1)))
        assert [source.read(0).charge_share for source in sources] == [n / 100 for n in range(1, 14)]
    assert "MAVLINK20" not in os.environ


@pytest.mark.parametrize("allowed", [False, True])
def test_only_a_user_who_allows_it_has_anything_sent(allowed):
    address = ("127.0.0.1", free_port())
    frames = pack([*state(), position(HERE_M)], mavlink1=True)
    with (
        udp_socket() as autopilot,
        attach(f"udpin:127.0.0.1:{address[1]}", vehicles__allow_commands=allowed) as (source,),
        repeating(lambda: autopilot.sendto(frames, address)),
    ):
        eventually(lambda: near(source, HERE_M))
        source.go_to((0, 0, 60))
        assert bool(select.select([autopilot], [], [], 30 if allowed else 1.5)[0]) == allowed
        assert source.read(0).settled != allowed
        if allowed:
            data = autopilot.recv(1000)
            assert (data[0], unpack(data)[0].command) == (0xFE, 192)


def test_a_wrong_system_id_is_explained():
    address = ("127.0.0.1", free_port())
    with udp_socket() as autopilot, attach(f"udpin:127.0.0.1:{address[1]}") as (source,):
        autopilot.sendto(pack(state(), system_id=42), address)
        eventually(lambda: "the link carries only system 42" in source.read(0).problem)


def test_a_udp_server_is_greeted_from_the_same_port_in_every_run():
    peers = []
    with udp_socket() as autopilot:
        autopilot.settimeout(30)
        for _ in range(2):
            with attach(f"udpout:127.0.0.1:{autopilot.getsockname()[1]}") as (source,):
                data, peer = autopilot.recvfrom(1000)
                assert unpack(data)[0].get_type() == "HEARTBEAT"
                autopilot.sendto(pack([position(HERE_M)]), peer)
                eventually(lambda: near(source, HERE_M))
                peers.append(peer)
    assert peers[0] == peers[1]


def test_tcp_waits_for_its_server_and_reconnects():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(30)
        with attach(f"tcp:127.0.0.1:{server.getsockname()[1]}") as (source,):
            eventually(lambda: "Connection refused" in source.read(0).problem)
            server.listen()
            for position_m in (HERE_M, (1, 2, 3)):
                with server.accept()[0] as client:
                    for byte in pack([position(position_m)]):
                        client.send(bytes([byte]))
                    eventually(lambda: near(source, position_m))  # noqa: B023


def test_a_serial_line_is_read_from_mid_frame_and_not_shared():
    master, slave = os.openpty()
    device = os.ttyname(slave)
    frames = pack([*state(), position(HERE_M), battery(70, current=1000)])
    with attach(f"{device},921600") as (source,):
        os.write(master, b"\xfd\x40 boot banner" + frames[7:])
        with repeating(lambda: os.write(master, frames)):
            eventually(lambda: near(source, HERE_M) and source.read(0).charge_share == 0.7)
    with serial.Serial(device, exclusive=True), pytest.raises(InputError, match="already in use"):
        check_vehicles(scenario_with("mavlink", vehicles__connection=device))
    os.close(master)
    os.close(slave)


def test_a_port_in_use_is_refused_even_if_its_owner_would_share():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as owner:
        owner.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        owner.bind(("127.0.0.1", 0))
        connection = f"udpin:127.0.0.1:{owner.getsockname()[1]}"
        with pytest.raises(InputError, match=r"vehicles.connection: .* already in use"):
            check_vehicles(scenario_with("mavlink", vehicles__connection=connection))


@pytest.mark.parametrize(
    "text", ["14540", "udpin:14540", "udp:127.0.0.1:70000", "bin/px4", "tcp::1", "", None]
)
def test_a_bad_connection_shows_the_forms(text):
    with pytest.raises(InputError, match=r"vehicles.connection: .*udpin:ADDRESS:PORT"):
        check_vehicles(scenario_with("mavlink", vehicles__connection=text))


def test_a_file_is_neither_run_nor_read(tmp_path):
    program = tmp_path / "px4.elf"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for path, message in ((program, "not a serial device"), (tmp_path / "ttyUSB0", "no such device")):
        with pytest.raises(InputError, match=message):
            check_vehicles(scenario_with("mavlink", vehicles__connection=str(path)))
    assert not (tmp_path / "ran").exists()


def test_two_drones_cannot_be_one_system():
    drones = [{}, {"vehicle": {"system_id": 1}}]
    scenario = scenario_with("mavlink", 2, vehicles__connection="udpin:127.0.0.1:1", fleet__drones=drones)
    with pytest.raises(InputError, match="drone_1 and drone_2 are both system 1"):
        check_vehicles(scenario)
