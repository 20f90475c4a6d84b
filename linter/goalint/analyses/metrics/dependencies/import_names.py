"""The modules that a Python distribution may be imported by. Nothing is installed, so they follow from its name."""

from __future__ import annotations

import re

_ROWS = """
    attrs:attr beautifulsoup4:bs4 biopython:Bio cython:Cython djangorestframework:rest_framework dnspython:dns
    faiss-cpu:faiss gitpython:git google-api-python-client:googleapiclient google-auth:google.oauth2 grpcio:grpc
    ipython:IPython markdown-it-py:markdown_it msgpack-python:msgpack mysql-connector-python:mysql mysqlclient:MySQLdb
    opencv-python:cv2 opencv-python-headless:cv2 pdfminer-six:pdfminer pillow:PIL protobuf:google.protobuf
    pycryptodome:Crypto pycryptodomex:Cryptodome pydispatcher:pydispatch pygobject:gi pyhamcrest:hamcrest
    pymongo:bson pymupdf:fitz pysocks:socks pywin32:win32api pywin32:win32con pywin32:pywintypes scikit-image:skimage
    scikit-learn:sklearn setuptools:pkg_resources websocket-client:websocket django-cors-headers:corsheaders
    django-filter:django_filters matplotlib:mpl_toolkits opentelemetry-api:opentelemetry.trace pytest:_pytest
    djangorestframework-simplejwt:rest_framework_simplejwt python-telegram-bot:telegram apache-airflow:airflow
    brotlipy:brotli pyyaml:_yaml argon2-cffi:argon2 paho-mqtt:paho pyusb:usb wxpython:wx futures:concurrent.futures
"""
"""`distribution:module`, for those that the usual affixes do not explain."""


def import_names(distribution: str) -> set[str]:
    """In lower case. `python-dateutil` gives `dateutil`, and `google-cloud-storage` gives `google.cloud.storage`."""
    rows = (row.partition(":") for row in _ROWS.split())
    bare = re.sub(r"^(?:python|django|py)-|-(?:python|py|binary|client|lib|sdk)\d?$", "", distribution)
    stems = {distribution, bare, re.sub(r"^py(?=\w{3})|(?<=\w{3})py$", "", bare)}
    spellings = {stem.replace("-", mark) for stem in stems for mark in ("_", ".", "")}
    return spellings | {module.lower() for name, _, module in rows if name == distribution}


def is_within(module: str, names: set[str]) -> bool:
    parts = module.lower().split(".")
    return any(".".join(parts[:length]) in names for length in range(1, len(parts) + 1))
