"""Real changes: the files that differ between successive releases of published packages.

Archives are only read: nothing is built or installed.
"""

import difflib
import hashlib
import html
import os
import re
import subprocess
import sys
import tarfile
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from urllib.parse import urljoin

import httpx

PYPI = {
    "arrow": "1.1.1 1.2.0 1.2.1 1.2.2 1.2.3",
    "attrs": "22.2.0 23.1.0 23.2.0",
    "click": "8.1.3 8.1.4 8.1.5 8.1.6 8.1.7",
    "flask": "2.3.2 2.3.3 3.0.0 3.0.1",
    "httpx": "0.25.1 0.25.2 0.26.0 0.27.0",
    "jinja2": "3.1.2 3.1.3 3.1.4 3.1.5",
    "marshmallow": "3.19.0 3.20.0 3.20.1 3.20.2 3.21.0",
    "packaging": "23.0 23.1 23.2 24.0",
    "pluggy": "1.2.0 1.3.0 1.4.0 1.5.0",
    "requests": "2.28.1 2.28.2 2.29.0 2.30.0 2.31.0 2.32.0",
    "urllib3": "2.0.6 2.0.7 2.1.0 2.2.0",
    "werkzeug": "2.3.6 2.3.7 2.3.8 3.0.0",
    "apispec": "6.0.2 6.1.0 6.2.0 6.3.0 6.3.1 6.4.0",
    "httpcore": "0.17.0 0.17.1 0.17.2 0.17.3 0.18.0 1.0.0",
    "itsdangerous": "2.0.0 2.0.1 2.1.0 2.1.1 2.1.2",
    "pyjwt": "2.4.0 2.5.0 2.6.0 2.7.0 2.8.0",
    "python-dotenv": "0.19.0 0.19.1 0.19.2 0.20.0 0.21.0 0.21.1 1.0.0",
    "sqlparse": "0.4.0 0.4.1 0.4.2 0.4.3 0.4.4",
    "structlog": "22.1.0 22.2.0 22.3.0 23.1.0",
    "waitress": "2.0.0 2.1.0 2.1.1 2.1.2",
    "blinker": "1.5 1.6 1.6.1 1.6.2 1.6.3",
    "cachetools": "5.0.0 5.1.0 5.2.0 5.2.1 5.3.0 5.3.1",
    "environs": "9.2.0 9.3.0 9.3.1 9.3.2 9.3.3 9.4.0 9.5.0",
    "markupsafe": "2.0.1 2.1.0 2.1.1 2.1.2 2.1.3",
    "pytest-mock": "3.6.1 3.7.0 3.8.0 3.8.1 3.8.2 3.9.0 3.10.0",
    "tablib": "3.0.0 3.1.0 3.2.0 3.2.1 3.3.0",
    "webargs": "8.0.0 8.0.1 8.1.0 8.2.0 8.3.0",
    "wtforms": "3.0.0 3.0.1 3.1.0 3.1.1 3.1.2",
    "cachelib": "0.6.0 0.7.0 0.8.0 0.9.0 0.10.0 0.10.1 0.10.2",
    "flask-login": "0.5.0 0.6.0 0.6.1 0.6.2 0.6.3",
    "idna": "3.2 3.3 3.4 3.5 3.6 3.7",
    "isodate": "0.5.4 0.6.0 0.6.1",
    "pycodestyle": "2.8.0 2.9.0 2.9.1 2.10.0 2.11.0 2.11.1",
    "responses": "0.20.0 0.21.0 0.22.0 0.23.0 0.23.1",
    "schedule": "0.6.0 1.0.0 1.1.0 1.2.0 1.2.1",
    "tomlkit": "0.11.4 0.11.5 0.11.6 0.11.7 0.11.8 0.12.0",
    "bleach": "3.2.1 3.2.2 3.2.3 3.3.0 3.3.1 4.0.0 4.1.0",
    "colorama": "0.4.1 0.4.3 0.4.4 0.4.5 0.4.6",
    "cssselect": "1.0.0 1.0.1 1.0.3 1.1.0 1.2.0",
    "distro": "1.4.0 1.5.0 1.6.0 1.7.0 1.8.0 1.9.0",
    "execnet": "1.7.0 1.7.1 1.8.0 1.8.1 1.9.0",
    "freezegun": "1.0.0 1.1.0 1.2.0 1.2.1 1.2.2 1.3.0",
    "natsort": "8.0.0 8.0.1 8.0.2 8.1.0 8.2.0 8.3.0",
    "oauthlib": "3.1.1 3.2.0 3.2.1 3.2.2",
    "parso": "0.8.0 0.8.1 0.8.2 0.8.3 0.8.4",
    "pathspec": "0.10.0 0.10.1 0.10.2 0.10.3 0.11.0 0.11.1",
    "pytest-cov": "2.10.0 2.10.1 2.11.0 2.11.1 2.12.0 2.12.1",
    "python-slugify": "6.0.1 6.1.0 6.1.1 6.1.2 7.0.0 8.0.0 8.0.1",
    "simplejson": "3.17.6 3.18.0 3.18.1 3.18.2 3.18.3 3.18.4 3.19.1",
    "voluptuous": "0.12.0 0.12.1 0.12.2 0.13.0 0.13.1 0.14.0",
    "webob": "1.8.2 1.8.3 1.8.4 1.8.5 1.8.6 1.8.7",
    "wsproto": "0.14.0 0.14.1 0.15.0 1.0.0 1.1.0 1.2.0",
    "aiosignal": "1.1.1 1.1.2 1.2.0 1.3.1 1.3.2 1.4.0",
    "babel": "2.14.0 2.15.0 2.16.0 2.17.0 2.18.0 2.19.0",
    "cattrs": "25.1.1 25.2.0 25.3.0 26.1.0 26.2.0 26.2.1",
    "croniter": "6.2.2 6.2.3 6.2.4 7.0.0 8.0.0 8.0.1",
    "exceptiongroup": "1.2.0 1.2.1 1.2.2 1.3.0 1.3.1 1.3.2",
    "frozenlist": "1.4.1 1.5.0 1.6.0 1.6.2 1.7.0 1.8.0",
    "h2": "4.0.0 4.1.0 4.2.0 4.3.0 4.4.0 4.4.1",
    "hpack": "2.2.0 2.3.0 3.0.0 4.0.0 4.1.0 4.2.0",
    "humanfriendly": "8.2 9.0 9.1 9.2 10.0 10.1",
    "hyperlink": "17.3.1 18.0.0 19.0.0 20.0.0 20.0.1 21.0.0",
    "iniconfig": "1.1.1 2.0.0 2.1.0 2.2.0 2.3.0 2.3.1",
    "jsonpickle": "4.1.0 4.1.1 4.1.2 4.1.3 4.1.4 5.0.0",
    "mock": "4.0.3 5.0.0 5.0.1 5.0.2 5.1.0 5.2.0",
    "pyrsistent": "0.18.0 0.18.1 0.19.1 0.19.2 0.19.3 0.20.0",
    "pytest-xdist": "3.2.0 3.2.1 3.3.0 3.3.1 3.4.0 3.5.0",
    "tzlocal": "5.4 5.4.1 5.4.2 5.4.3 5.4.4 5.4.5",
    "watchdog": "5.0.2 5.0.3 6.0.0 7.0.0 7.1.0 7.1.1",
    "argcomplete": "3.7.1 3.7.2 3.8.0 3.9.0 3.9.1 3.9.3",
    "cerberus": "1.3.3 1.3.4 1.3.5 1.3.6 1.3.7 1.3.8",
    "dateparser": "1.4.0 1.4.1 1.4.2 1.4.3 1.5.0 1.5.1",
    "decorator": "5.1.1 5.2.0 5.2.1 5.3.0 5.3.1 5.3.2",
    "deprecated": "1.2.16 1.2.17 1.2.18 1.3.1 3.0.0 3.0.1",
    "glom": "23.1.1 23.3.0 23.4.0 23.5.0 24.11.0 25.12.0",
    "html5lib": "0.999999 0.9999999 0.99999999 0.999999999 1.0.1 1.1",
    "inflection": "0.3.0 0.3.1 0.4.0 0.5.0 0.5.1 0.6.1",
    "isort": "7.0.0 8.0.0 8.0.1 9.0.0 9.0.1 9.0.2",
    "jsonschema": "4.23.0 4.24.0 4.24.1 4.25.0 4.25.1 4.26.0",
    "markdown2": "2.5.1 2.5.2 2.5.3 2.5.4 2.5.5 2.5.6",
    "multidict": "6.9.1 7.0.0 7.1.0 7.2.0 7.2.1 7.3.0",
    "netaddr": "0.10.1 1.0.0 1.1.0 1.2.0 1.2.1 1.3.0",
    "phonenumbers": "9.0.41 9.0.42 9.0.43 9.0.44 9.0.45 9.0.46",
    "portalocker": "4.3.1 4.3.2 4.4.0 4.4.1 4.4.2 4.5.0",
    "pyasn1-modules": "0.2.3 0.2.4 0.2.5 0.2.6 0.2.7 0.2.8",
    "pyparsing": "3.2.5 3.3.0 3.3.1 3.3.2 3.3.3 3.3.4",
    "python-jose": "3.0.0 3.0.1 3.1.0 3.2.0 3.3.0 3.4.0",
    "rsa": "4.7 4.7.1 4.7.2 4.8 4.9 4.9.1",
    "unidecode": "1.3.4 1.3.5 1.3.6 1.3.7 1.3.8 1.4.0",
    "validators": "0.31.0 0.32.0 0.33.0 0.34.0 0.35.0 0.36.0",
    "websocket-client": "1.6.0 1.6.1 1.6.2 1.6.3 1.6.4 1.7.0",
    "yarl": "1.21.0 1.22.0 1.23.0 1.24.2 1.24.5 1.25.1",
    "tabulate": "0.8.7 0.8.8 0.8.9 0.8.10 0.9.0 0.10.0",
    "semver": "3.1.1 3.1.2 3.1.3 3.2.0 3.2.1 3.2.2",
    "pytest-randomly": "3.10.0 3.10.1 3.10.2 3.10.3 3.11.0 3.12.0",
    "time-machine": "2.8.0 2.8.1 2.8.2 2.9.0 2.14.0 2.14.1",
    "marshmallow-sqlalchemy": "0.27.0 0.28.0 0.28.1 0.28.2 0.29.0 0.30.0",
    "pytest-rerunfailures": "11.1.1 11.1.2 12.0 13.0 14.0 15.0",
    "requests-toolbelt": "0.8.0 0.9.0 0.9.1 0.10.0 0.10.1 1.0.0",
    "pyotp": "2.11.1 2.11.2 2.12.0 2.12.1 2.12.4 2.12.5",
    "emoji": "2.13.0 2.13.2 2.14.0 2.14.1 2.15.0 2.16.0",
    "zope.event": "4.3.0 4.4 4.5.0 4.5.1 4.6 5.0",
    "cookiecutter": "2.3.1 2.4.0 2.5.0 2.6.0 2.7.0 2.7.1",
    "venusian": "1.1.0 1.2.0 2.1.0 3.0.0 3.1.0 3.1.1",
    "webtest": "3.0.2 3.0.3 3.0.4 3.0.5 3.0.6 3.0.7",
    "cheroot": "10.0.0 10.0.1 11.0.0 11.1.0 11.1.1 11.1.2",
    "django-environ": "0.8.1 0.9.0 0.10.0 0.11.0 0.11.1 0.11.2",
    "zope.interface": "7.0 7.0.1 7.0.2 7.0.3 7.1.1 7.2",
    "hyperframe": "5.1.0 5.2.0 6.0.0 6.0.1 6.1.0 6.2.1",
    "zope.deprecation": "4.1.1 4.1.2 4.2.0 4.3.0 4.4.0 5.0",
    "itemadapter": "0.11.0 0.12.0 0.12.1 0.12.2 0.13.0 0.13.1",
    "pyrepl": "0.8.2 0.8.4 0.9.0 0.11.3 0.11.4 0.11.5",
    "pytest-subtests": "0.8.0 0.9.0 0.10.0 0.11.0 0.12.0 0.12.1",
    "zope.schema": "6.1.0 6.1.1 6.2.0 6.2.1 7.0.0 7.0.1",
    "priority": "1.1.1 1.2.0 1.2.1 1.2.2 1.3.0 2.0.0",
    "pytest-forked": "1.1.3 1.2.0 1.3.0 1.4.0 1.5.0 1.6.0",
    "zope.component": "4.6.1 4.6.2 5.0.0 5.0.1 5.1.0 6.0",
    "async-timeout": "3.0.0 3.0.1 4.0.0 4.0.1 4.0.2 4.0.3",
    "zope.exceptions": "4.5 4.6 5.0 5.0.1 5.1 5.2",
    "colander": "1.7.0 1.8.0 1.8.1 1.8.2 1.8.3 2.0",
    "flask-sqlalchemy": "2.5.0 2.5.1 3.0.0 3.0.1 3.0.2 3.0.3",
    "plaster": "0.4 0.5 1.0 1.1 1.1.1 1.1.2",
}
NPM = {
    "axios": "0.25.0 0.26.0 0.26.1 0.27.0 0.27.1 0.27.2",
    "body-parser": "1.18.3 1.19.0 1.19.1 1.19.2 1.20.0 1.20.1 1.20.2",
    "commander": "5.0.0 5.1.0 6.0.0 6.1.0 6.2.0 6.2.1 7.0.0",
    "express": "4.17.1 4.17.2 4.17.3 4.18.0 4.18.1 4.18.2",
    "fast-xml-parser": "4.2.4 4.2.5 4.2.6 4.2.7 4.3.0 4.3.1 4.3.2",
    "fs-extra": "7.0.1 8.0.0 8.0.1 8.1.0 9.0.0 9.0.1 9.1.0",
    "js-yaml": "3.13.0 3.13.1 3.14.0 3.14.1 4.0.0 4.1.0",
    "markdown-it": "12.0.4 12.0.5 12.0.6 12.1.0 12.2.0 12.3.0",
    "mocha": "8.1.3 8.2.0 8.2.1 8.3.0",
    "nodemailer": "6.9.4 6.9.5 6.9.6 6.9.7 6.9.8 6.9.9",
    "object-inspect": "1.12.0 1.12.1 1.12.2 1.12.3 1.13.0 1.13.1",
    "qs": "6.10.3 6.10.4 6.10.5 6.11.0 6.11.1 6.11.2",
    "dotenv": "16.0.0 16.0.1 16.0.2 16.0.3 16.1.0 16.1.1 16.1.2 16.1.3",
    "express-session": "1.15.6 1.16.0 1.16.1 1.16.2 1.17.0 1.17.1 1.17.2 1.17.3",
    "jsonwebtoken": "8.1.0 8.1.1 8.2.0 8.2.1 8.2.2 8.3.0 8.4.0 8.5.0 8.5.1",
    "koa": "2.7.0 2.8.0 2.8.1 2.8.2 2.9.0 2.10.0 2.11.0 2.12.0",
    "send": "0.15.6 0.16.0 0.16.1 0.16.2 0.17.0 0.17.1 0.17.2 0.18.0",
    "superagent": "3.5.2 3.6.0 3.6.2 3.6.3 3.7.0 3.8.0 3.8.1",
    "tape": "5.5.3 5.6.0 5.6.1 5.6.2 5.6.3",
    "yargs-parser": "13.0.0 13.1.0 13.1.1 14.0.0 15.0.0 16.0.0 16.1.0 17.0.0",
    "compression": "1.6.0 1.6.1 1.6.2 1.7.0 1.7.1 1.7.2 1.7.3 1.7.4",
    "debug": "2.6.3 2.6.4 2.6.5 2.6.6 2.6.7 2.6.8 2.6.9",
    "helmet": "3.18.0 3.19.0 3.20.0 3.20.1 3.21.0 3.21.1 3.21.2 3.21.3",
    "minimist": "1.2.7 1.2.8",
    "morgan": "1.7.0 1.8.0 1.8.1 1.8.2 1.9.0 1.9.1 1.10.0",
    "multer": "1.2.1 1.3.0 1.3.1 1.4.0 1.4.1 1.4.2",
    "node-fetch": "1.5.3 1.6.0 1.6.1 1.6.2 1.6.3 1.7.0 1.7.1",
    "winston": "3.0.0 3.1.0 3.2.0 3.2.1",
    "cookie-parser": "1.4.1 1.4.2 1.4.3 1.4.4 1.4.5 1.4.6",
    "cors": "2.8.0 2.8.1 2.8.2 2.8.3 2.8.4 2.8.5",
    "http-errors": "1.6.2 1.6.3 1.7.0 1.7.1 1.7.2 1.7.3 1.8.0",
    "is-callable": "1.2.2 1.2.3 1.2.4 1.2.5 1.2.6 1.2.7",
    "nock": "9.0.9 9.0.10 9.0.11 9.0.12 9.0.13 9.0.14",
    "serve-static": "1.12.6 1.13.0 1.13.1 1.13.2 1.14.0 1.14.1",
    "side-channel": "1.0.2 1.0.3 1.0.4 1.0.5 1.0.6",
    "yargs": "13.2.0 13.2.1 13.2.2 13.2.4 13.3.0 14.0.0",
    "argparse": "1.0.3 1.0.4 1.0.5 1.0.6 1.0.7 1.0.8 1.0.9 1.0.10",
    "call-bind": "1.0.2 1.0.3 1.0.4 1.0.5 1.0.6 1.0.7",
    "connect": "3.6.0 3.6.1 3.6.2 3.6.3 3.6.4 3.6.5 3.6.6 3.7.0",
    "cookie": "0.3.1 0.4.0 0.4.1 0.4.2 0.5.0 0.6.0",
    "deepmerge": "3.2.0 3.2.1 3.3.0 4.0.0 4.1.0 4.1.1 4.1.2 4.2.0",
    "finalhandler": "1.0.4 1.0.5 1.0.6 1.1.0 1.1.1 1.1.2 1.2.0",
    "get-intrinsic": "1.1.1 1.1.2 1.1.3 1.2.0 1.2.1 1.2.2",
    "iconv-lite": "0.4.22 0.4.23 0.4.24 0.5.0 0.5.1 0.5.2 0.6.0",
    "jsonfile": "2.4.0 3.0.0 3.0.1 4.0.0 5.0.0 6.0.0 6.0.1 6.1.0",
    "linkify-it": "2.0.2 2.0.3 2.1.0 2.2.0 3.0.2 3.0.3",
    "mustache": "3.0.0 3.0.1 3.0.2 3.0.3 3.1.0 3.2.0 3.2.1",
    "object.assign": "4.1.0 4.1.1 4.1.2 4.1.3 4.1.4 4.1.5",
    "picomatch": "2.1.0 2.1.1 2.2.1 2.2.2 2.2.3 2.3.0 2.3.1",
    "raw-body": "2.3.2 2.3.3 2.4.0 2.4.1 2.4.2 2.4.3 2.5.0 2.5.1",
    "serve-index": "1.7.1 1.7.2 1.7.3 1.8.0 1.9.0 1.9.1",
    "uuid": "3.0.1 3.1.0 3.2.1 3.3.2 3.3.3 3.4.0",
    "accepts": "1.3.5 1.3.6 1.3.7 1.3.8 1.3.9 2.0.0",
    "array-includes": "3.1.6 3.1.7 3.1.8 3.1.9 3.2.0 3.2.1",
    "async": "3.2.1 3.2.2 3.2.3 3.2.4 3.2.5 3.2.6",
    "basic-auth": "1.0.4 1.1.0 2.0.0 2.0.1 3.0.0 3.1.0",
    "bytes": "2.4.0 2.5.0 3.0.0 3.1.0 3.1.1 3.1.2",
    "cookies": "0.7.2 0.7.3 0.8.0 0.9.0 0.9.1 0.9.2",
    "csurf": "1.8.0 1.8.2 1.8.3 1.9.0 1.10.0 1.11.0",
    "deep-equal": "2.0.5 2.1.0 2.2.0 2.2.1 2.2.2 2.2.3",
    "define-properties": "1.1.1 1.1.2 1.1.3 1.1.4 1.2.0 1.2.1",
    "depd": "1.0.0 1.0.1 1.1.0 1.1.1 1.1.2 2.0.0",
    "errorhandler": "1.4.1 1.4.2 1.4.3 1.5.0 1.5.1 1.5.2",
    "etag": "1.5.1 1.6.0 1.7.0 1.8.0 1.8.1 2.0.0",
    "form-data": "4.0.2 4.0.3 4.0.4 4.0.5 4.0.6 4.0.7",
    "fresh": "0.5.0 0.5.1 0.5.2 1.0.0 2.0.0 3.0.0",
    "has-symbols": "1.0.0 1.0.1 1.0.2 1.0.3 1.1.0",
    "http-proxy": "1.16.0 1.16.1 1.16.2 1.17.0 1.18.0 1.18.1",
    "is-regex": "1.1.1 1.1.2 1.1.3 1.1.4 1.2.0 1.2.1",
    "string.prototype.trim": "1.2.6 1.2.7 1.2.8 1.2.9 1.2.10 1.2.11",
    "type-is": "1.6.17 1.6.18 2.0.0 2.0.1 2.1.0 3.0.0",
    "vary": "1.0.0 1.0.1 1.1.0 1.1.1 1.1.2 2.0.0",
    "which-typed-array": "1.1.19 1.1.20 1.1.21 1.1.22 1.1.23 1.1.24",
    "dayjs": "1.11.18 1.11.19 1.11.20 1.11.21 1.11.22 1.11.23",
    "is-symbol": "1.0.1 1.0.2 1.0.3 1.0.4 1.1.0 1.1.1",
    "moment-timezone": "0.6.1 0.6.2 0.6.3 0.6.4 0.6.5 0.6.6",
    "passport": "0.5.0 0.5.1 0.5.2 0.5.3 0.6.0 0.7.0",
    "request": "2.84.0 2.85.0 2.86.0 2.87.0 2.88.0 2.88.2",
    "traverse": "0.6.7 0.6.8 0.6.9 0.6.10 0.6.11 0.6.14",
    "underscore.string": "3.2.2 3.2.3 3.3.3 3.3.4 3.3.5 3.3.6",
    "verror": "1.7.0 1.8.0 1.8.1 1.9.0 1.10.0 1.10.1",
    "keygrip": "0.2.4 1.0.0 1.0.1 1.0.2 1.0.3 1.1.0",
    "method-override": "2.3.6 2.3.7 2.3.8 2.3.9 2.3.10 3.0.0",
    "mime-types": "2.1.33 2.1.34 2.1.35 3.0.0 3.0.1 3.0.2",
    "negotiator": "0.6.2 0.6.3 0.6.4 0.6.5 1.0.0 1.1.0",
    "on-finished": "2.2.0 2.2.1 2.3.0 2.4.0 2.4.1 2.4.2",
    "proxy-addr": "2.0.3 2.0.4 2.0.5 2.0.6 2.0.7 2.0.8",
    "range-parser": "1.0.3 1.1.0 1.2.0 1.2.1 1.3.0 2.0.0",
    "serve-favicon": "2.4.2 2.4.3 2.4.4 2.4.5 2.5.0 2.5.1",
    "sprintf-js": "1.0.2 1.0.3 1.1.0 1.1.1 1.1.2 1.1.3",
    "statuses": "1.4.0 1.5.0 2.0.0 2.0.1 2.0.2 3.0.0",
    "media-typer": "1.0.0 1.0.1 1.0.2 1.1.0 1.1.1 2.0.0",
    "response-time": "2.2.0 2.3.0 2.3.1 2.3.2 2.3.3 2.3.4",
    "cookie-session": "1.3.2 1.3.3 1.4.0 2.0.0 2.1.0 2.1.1",
    "object.entries": "1.1.4 1.1.5 1.1.6 1.1.7 1.1.8 1.1.9",
    "regexp.prototype.flags": "1.4.3 1.5.0 1.5.1 1.5.2 1.5.3 1.5.4",
    "mysql": "2.15.0 2.16.0 2.17.0 2.17.1 2.18.0 2.18.1",
    "sqlstring": "2.1.0 2.2.0 2.3.0 2.3.1 2.3.2 2.3.3",
    "denque": "1.4.1 1.5.0 1.5.1 2.0.0 2.0.1 2.1.0",
    "is-typed-array": "1.1.10 1.1.11 1.1.12 1.1.13 1.1.14 1.1.15",
    "vhost": "1.0.0 2.0.0 3.0.0 3.0.1 3.0.2",
    "on-headers": "0.0.0 1.0.0 1.0.1 1.0.2 1.1.0",
    "multiparty": "4.2.0 4.2.1 4.2.2 4.2.3 4.3.0 4.3.1",
    "compressible": "2.0.14 2.0.15 2.0.16 2.0.17 2.0.18 3.0.0",
    "uid-safe": "2.1.0 2.1.1 2.1.2 2.1.3 2.1.4 2.1.5",
    "is-date-object": "1.0.1 1.0.2 1.0.3 1.0.4 1.0.5 1.1.0",
    "is-string": "1.0.4 1.0.5 1.0.6 1.0.7 1.1.0 1.1.1",
    "object-is": "1.1.1 1.1.2 1.1.3 1.1.4 1.1.5 1.1.6",
    "csrf": "3.0.2 3.0.3 3.0.4 3.0.5 3.0.6 3.1.0",
    "array.prototype.flat": "1.2.4 1.2.5 1.3.0 1.3.1 1.3.2 1.3.3",
    "is-set": "1.0.0 2.0.0 2.0.1 2.0.2 2.0.3",
    "is-number-object": "1.0.4 1.0.5 1.0.6 1.0.7 1.1.0 1.1.1",
    "internal-slot": "1.0.3 1.0.4 1.0.5 1.0.6 1.0.7 1.1.0",
    "has-tostringtag": "1.0.0 1.0.1 1.0.2",
    "is-weakmap": "1.0.0 1.0.1 2.0.0 2.0.1 2.0.2",
    "is-weakset": "1.0.1 2.0.0 2.0.1 2.0.2 2.0.3 2.0.4",
    "forwarded": "0.1.0 0.1.1 0.1.2 0.2.0",
    "vasync": "1.6.3 1.6.4 2.0.0 2.1.0 2.2.0 2.2.1",
    "which-boxed-primitive": "1.0.0 1.0.1 1.0.2 1.1.0 1.1.1",
    "object.values": "1.1.4 1.1.5 1.1.6 1.1.7 1.2.0 1.2.1",
    "parseurl": "1.1.3 1.2.0 1.3.0 1.3.1 1.3.2 1.3.3",
}
REPORTED = {*list(PYPI)[-10:], *list(NPM)[-10:]}
"""No rule is fitted to these. Once one is, they are for tuning, and others must take their place."""
PARTS = ("tuning", "report")
MAX_BYTES = 60_000
MAX_LINE = 1_000
MAX_GOAL = 4_000
PER_PACKAGE = 20

_CHANGELOG = re.compile(r"(?:changelog|changes|history)(?:\.\w+)?", re.I)
_FILE_NAME = re.compile(r"[\w.-]*\w(?<![Nn]ode)\.(?:md|rst|txt|yml|yaml|toml|cfg|ini|js|py)\b")
_TESTS = re.compile(r"(?<![a-z])tests?(?![a-z])", re.I)
_GENERATED = re.compile(
    r"(?:^|/)(?:dist/|PKG-INFO$|_version\.py$)|\.egg-info/|\.min\.|\.map$|lock(?:\.json)?$"
)


@dataclass(frozen=True, eq=False)
class Release:
    package: str
    version: str
    before: dict
    after: dict
    """Text files, by path."""
    changelog: str
    """The lines that it added there."""

    def name_of(self, path):
        return f"{self.package}@{self.version}:{path}"

    @cached_property
    def goal(self):
        """A changelog also tells of work on files that the archive does not hold, and no reply can do that."""
        names = {PurePosixPath(path).name.lower() for path in self.paths}
        has_tests = any(_TESTS.search(path) for path in self.paths)
        lines = []
        for line in self.changelog.split("\n"):
            named = {name.lower() for name in _FILE_NAME.findall(line)}
            if names.issuperset(named) and (has_tests or not _TESTS.search(line)):
                lines.append(line)
        return "\n".join(lines).strip()

    @cached_property
    def paths(self):
        """The files that people changed, added or deleted for it."""
        found = []
        for path in sorted(self.before.keys() | self.after.keys()):
            texts = [files[path] for files in (self.before, self.after) if path in files]
            is_changed = self.before.get(path) != self.after.get(path)
            is_emptied = path in self.before and self.after.get(path) == ""
            is_by_hand = not _GENERATED.search(path) and all(map(_is_handwritten, texts))
            if is_changed and is_by_hand and not is_emptied:
                found.append(path)
        return found


@dataclass(frozen=True)
class Change:
    """A file that is in both releases."""

    release: Release
    path: str
    check: dict = field(compare=False)

    @property
    def name(self):
        return self.release.name_of(self.path)


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def packages_of(part):
    return [package for package in PYPI | NPM if (package in REPORTED) == (part == "report")]


def changes_of(package, folder):
    """The package's first changes, in the order of their hashes."""
    versions = (PYPI | NPM)[package].split()
    folder = folder / package
    folder.mkdir(parents=True, exist_ok=True)
    missing = [version for version in versions if not (folder / f"{package}-{version}.tgz").exists()]
    if missing:
        download = download_sdists if package in PYPI else _download_tarballs
        download(package, missing, folder)
    files = {version: _text_files(folder / f"{package}-{version}.tgz") for version in versions}
    changes = []
    for earlier, later in pairwise(versions):
        before, after = files[earlier], files[later]
        release = Release(package, later, before, after, _changelog_words(before, after))
        if release.goal:
            changes += _changes_in(release)
    return sorted(changes, key=lambda change: digest(change.name))[:PER_PACKAGE]


def _changes_in(release):
    for path in release.paths:
        if release.before.get(path) and release.after.get(path):
            check = _telling_check(path, release.before[path], release.after[path])
            if check:
                yield Change(release, path, check)


def _is_handwritten(text):
    return len(text.encode()) <= MAX_BYTES and max(map(len, text.split("\n"))) <= MAX_LINE


def _changelog_words(before, after):
    for path in sorted(before.keys() & after.keys()):
        if _CHANGELOG.fullmatch(path):
            matcher = difflib.SequenceMatcher(None, before[path].splitlines(), after[path].splitlines())
            added = []
            for operation, _, _, start, end in matcher.get_opcodes():
                if operation != "equal":
                    added += matcher.b[start:end]
            # An old entry whose bullet or spacing changed says nothing of this release.
            old = {tuple(re.findall(r"\w+", line)) for line in matcher.a if len(line.split()) > 3}
            added = [line for line in added if tuple(re.findall(r"\w+", line)) not in old]
            return "\n".join(added).strip()[:MAX_GOAL]
    return ""


def _telling_check(path, old, new):
    """A check that fails before the change and passes after it."""
    for key, having, lacking in (("contains", new, old), ("lacks", old, new)):
        for line in having.splitlines():
            if line.strip() not in lacking:
                return {"file": path, key: line.strip()}
    return None


def _text_files(archive):
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            if not member.isfile() or path.startswith("/") or ".." in path.split("/"):
                continue
            data = tar.extractfile(member).read()
            try:
                if b"\0" not in data:
                    files[path] = data.decode()
            except UnicodeDecodeError:
                continue
    return files


@cache
def _index_url():
    """pip's help shows the index that it would use, whether configured or its default."""
    command = [sys.executable, "-m", "pip", "download", "--help"]
    wide = os.environ | {"COLUMNS": "1000"}
    usage = subprocess.run(command, env=wide, capture_output=True, text=True, check=True).stdout
    return re.search(r"--index-url <url>.*?\(default:?\s+(\S+?)\)", usage, re.S)[1].rstrip("/")


def download_sdists(package, versions, folder):
    """From the simple index, because `pip download` would run each sdist's build."""
    with httpx.Client(follow_redirects=True, timeout=120) as client:
        page = client.get(f"{_index_url()}/{package}/", headers={"Accept": "text/html"}).raise_for_status()
        for version in versions:
            name = re.escape(f"{package}-{version}.tar.gz")
            link = re.search(f'href="([^"#]*{name})', page.text, re.I)
            if not link:
                sys.exit(f"The index has no sdist of {package} {version}.")
            archive = client.get(urljoin(str(page.url), html.unescape(link[1]))).raise_for_status()
            (folder / f"{package}-{version}.tgz").write_bytes(archive.content)


def _download_tarballs(package, versions, folder):
    command = ["npm", "pack", "--ignore-scripts", "--loglevel=error"]
    names = [f"{package}@{version}" for version in versions]
    subprocess.run([*command, *names], cwd=folder, check=True, stdout=subprocess.DEVNULL)
