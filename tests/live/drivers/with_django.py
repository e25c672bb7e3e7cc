"""Django's get_or_create, which is safe only with a unique column."""

import json
import os
import sys
import uuid

import django
from django.conf import settings
from django.core.management import execute_from_command_line
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.urls import path

DATABASE = {
    "ENGINE": "django.db.backends.postgresql",
    "NAME": "shop",
    "HOST": "127.0.0.1",
    "PORT": os.environ["DATABASE_URL_PORT"],
    "PASSWORD": os.environ["DATABASE_URL_PASSWORD"],
    "ATOMIC_REQUESTS": True,
}
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["localhost"], DATABASES={"default": DATABASE})
django.setup()


class Order(models.Model):
    reference = models.TextField()
    claim = models.TextField(null=True)
    token = models.UUIDField(default=uuid.uuid4)
    placed = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "shop"
        db_table = "orders"


def place(request: HttpRequest) -> HttpResponse:
    reference = json.loads(request.body)["reference"]
    claim = reference if os.environ["DESIGN"] == "sound" else None
    Order.objects.get_or_create(reference=reference, defaults={"claim": claim})
    return HttpResponse(status=201)


urlpatterns = [path("orders", place)]
execute_from_command_line(sys.argv)
