from django.core.validators import RegexValidator
from django.db import models


class Named(models.Model):
    name = models.CharField(max_length=80)

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Author(Named):
    pass


class Topic(Named):
    pass


class Book(Named):
    isbn = models.CharField("ISBN", max_length=20, validators=[RegexValidator(r"^\d{13}$", "Enter 13 digits.")])
    author = models.ForeignKey(Author, on_delete=models.CASCADE)
    topics = models.ManyToManyField(Topic, blank=True)
    sample = models.FileField(blank=True)
