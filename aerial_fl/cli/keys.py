"""`aerial-fl keys`."""

from pathlib import Path

import click

from aerial_fl.errors import InputError


@click.group()
def keys() -> None:
    """Make and revoke a real fleet's keys."""


@keys.command()
@click.argument("scenario")
@click.argument("folder", type=Path)
@click.option(
    "--renew", multiple=True, metavar="ID", help="Replace this drone's key, even if it was revoked."
)
def create(scenario: str, folder: Path, renew: tuple[str, ...]) -> None:
    """Give each drone of SCENARIO a key in FOLDER. Keys that exist are kept."""
    from aerial_fl.scenario import load_scenario
    from aerial_fl.storage.keys import FOG_FILE, drone_file, provision

    ids = [drone.id for drone in load_scenario(scenario).drones]
    if unknown := set(renew) - set(ids):
        raise InputError(f"--renew: {scenario} has no drone {min(unknown)!r}")
    for drone_id in provision(folder, ids, renew=renew):
        click.echo(f"{folder / drone_file(drone_id)}: copy to {drone_id}, and to no other drone")
    click.echo(f"{folder / FOG_FILE}: keep on the fog")


@keys.command()
@click.argument("folder", type=Path)
@click.argument("drone_id", metavar="ID")
def revoke(folder: Path, drone_id: str) -> None:
    """Take a drone's key out of the fog's file in FOLDER."""
    from aerial_fl.storage import keys

    keys.revoke(folder, drone_id)
    click.echo(f"{drone_id} is revoked. A fog that is running needs a restart; it can resume.")
