"""Serves the library from a new database in the working folder, and prints its origin. Usage: serve.py PASSWORD."""

import importlib
import os
import sys
from wsgiref.simple_server import WSGIRequestHandler

from django.contrib.auth import get_user_model
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
application = StaticFilesHandler(get_wsgi_application())
call_command("migrate", run_syncdb=True, verbosity=0)
importlib.import_module("seed")
get_user_model().objects.create_superuser("librarian", password=sys.argv[1])
server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
server.set_app(application)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
