from library.models import Author, Book, Topic

Author.objects.bulk_create(Author(name=f"Writer {number:03}") for number in range(120))
Topic.objects.bulk_create(Topic(name=name) for name in ["Birds", "Boats", "History", "Maps", "Weather"])
Book.objects.bulk_create(Book(name=f"Almanac {number:02}", isbn="9" * 13, author_id=1) for number in range(60))
