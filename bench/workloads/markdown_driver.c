// Renders each of the form-feed-separated Markdown texts in a file, as a web site would.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmark-gfm-core-extensions.h"
#include "cmark-gfm.h"

enum { kPasses = 24 };

static void render(const char* text, size_t size, FILE* output) {
  static const char* const extensions[] = {"table", "strikethrough", "autolink"};
  const int options = CMARK_OPT_SMART | CMARK_OPT_VALIDATE_UTF8;
  cmark_parser* parser = cmark_parser_new(options);
  for (size_t i = 0; i < sizeof extensions / sizeof *extensions; ++i) {
    cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
  }
  cmark_parser_feed(parser, text, size);
  cmark_node* document = cmark_parser_finish(parser);
  char* html = cmark_render_html(document, options, cmark_parser_get_syntax_extensions(parser));
  fputs(html, output);
  free(html);
  cmark_node_free(document);
  cmark_parser_free(parser);
}

int main(int argc, char** argv) {
  FILE* input = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (input == NULL) return 1;
  cmark_gfm_core_extensions_ensure_registered();
  char* text = NULL;
  size_t capacity = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    rewind(input);
    for (ssize_t size; (size = getdelim(&text, &capacity, '\f', input)) > 0;) {
      render(text, (size_t)size - 1, stdout);
    }
  }
  return 0;
}
