"""Whom the server is for. It is said in the environment, since some hosts take no flags."""

from __future__ import annotations

import ipaddress
import os
import secrets
import socket

CODE_VARIABLE = "GCN_EXPLORER_JOIN_CODE"
PUBLIC_VARIABLE = "GCN_EXPLORER_PUBLIC"
MODEL_VARIABLE = "GCN_EXPLORER_MODEL"
RUN_VARIABLE = "GCN_EXPLORER_RUN"
PARENT_VARIABLE = "GCN_EXPLORER_PARENT"  # the id of the notebook's process that started this one
MEMORY_VARIABLE = "GCN_EXPLORER_MEMORY_MB"


def join_code() -> str:
    return as_code(os.environ.get(CODE_VARIABLE, ""))


def as_code(text: str) -> str:
    return text.strip().lower()


def new_code() -> str:
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(6))  # no look-alikes


def is_shared() -> bool:
    """Whether it serves other computers: a class, or anyone."""
    return bool(join_code()) or os.environ.get(PUBLIC_VARIABLE, "").strip().lower() in ("1", "true", "yes")


def memory_budget() -> int | None:
    """In bytes, if one was set."""
    text = os.environ.get(MEMORY_VARIABLE, "").strip()
    if text and not text.isdecimal():
        raise SystemExit(f"{MEMORY_VARIABLE} must be a whole number of megabytes, not {text!r}.")
    return int(text) * 2**20 if text else None


def announce(address: str, port: int, base: str) -> None:
    import psutil

    hosts = [address]
    if address == "0.0.0.0":
        own = [a.address for card in psutil.net_if_addrs().values() for a in card if a.family == socket.AF_INET]
        hosts = [host for host in own if not ipaddress.ip_address(host).is_loopback] or own
    query = f"?code={join_code()}" if join_code() else ""
    links = [f"    http://{f'[{host}]' if ':' in host else host}:{port}{base}{query}" for host in hosts]
    if hub := os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
        links.append(f"    or, after your JupyterHub's address: {hub}proxy/{port}{base}{query}")
    heading = "Give this address to the class:" if join_code() else "Anyone who can reach this address can come in:"
    print(f"\n  {heading}\n", *links, "", sep="\n", flush=True)
