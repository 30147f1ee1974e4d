

from wagtail.admin.panels import FieldPanel
from wagtail.fields import RichTextField


class Article(Page):
    published_on = models.DateField()
    picture = models.ForeignKey("wagtailimages.Image", null=True, blank=True, on_delete=models.SET_NULL)
    body = RichTextField(blank=True)

    content_panels = Page.content_panels + [FieldPanel(name) for name in ["published_on", "picture", "body"]]
    preview_modes = []
