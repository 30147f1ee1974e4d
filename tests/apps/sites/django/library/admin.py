from django.contrib import admin

from .models import Author, Book, Topic

admin.site.register([Author, Topic], search_fields=["name"])
admin.site.register(
    Book,
    search_fields=["name"],
    autocomplete_fields=["author", "topics"],
    list_display=["name", "isbn", "author"],
    list_per_page=10,
    ordering=["name"],
)
