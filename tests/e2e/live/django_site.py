"""Django's admin behind django-otp, on a free port of loopback. Usage: django_site.py FOLDER PASSWORD SEED."""

import base64
import sys
from wsgiref.simple_server import WSGIRequestHandler

import django
from django.conf import settings

folder, password, seed = sys.argv[1:]
contrib = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
processors = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
settings.configure(
    SECRET_KEY="only-for-this-test-site",
    DEBUG=True,
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/site.sqlite3"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[*(f"django.contrib.{app}" for app in contrib), "django_otp", "django_otp.plugins.otp_totp"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django_otp.middleware.OTPMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": processors},
        }
    ],
)
django.setup()

from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path
from django_otp.admin import OTPAdminSite
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

key = base64.b32decode(seed)
admin.site.__class__ = OTPAdminSite
urlpatterns = [
    path("admin/", admin.site.urls),
    # What the person's phone would show.
    path("phone", lambda request: HttpResponse(f"{totp(key):06}")),
]
call_command("migrate", verbosity=0)
TOTPDevice.objects.create(user=User.objects.create_superuser("ada", password=password), name="phone", key=key.hex())
server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
server.set_app(StaticFilesHandler(get_wsgi_application()))
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
