/* Names, and users' text. Lists of names end with NULL. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { TEXT_NAME_MAX = 253 };

/* What the names of users and nodes, and those of labels, may hold beside letters and digits. */
#define TEXT_NAME_MARKS "_.@-"
#define TEXT_LABEL_MARKS "_.@-/"

/* 1 to TEXT_NAME_MAX bytes, each a letter, a digit or one of `marks`. */
bool text_is_name(const char *text, const char *marks);
/* Where `text` is in `names`, or -1. */
int text_index(const char *text, const char *const *names);
/* The name that takes the fewest edits to reach, ignoring case; NULL only if there are no names. */
const char *text_nearest(const char *text, const char *const *names);
/* Insertions, deletions, changes and swaps of neighbours from one to the other, over their first 64 bytes. */
unsigned text_distance(const char *one, const char *other);
/* A copy of at most `most` bytes of valid UTF-8, cut between characters. Free it. */
char *text_cut(const char *text, size_t most);
/* The end of any bytes as at most `most` bytes of valid UTF-8, with U+FFFD for what is not, and for NUL. Free it. */
char *text_tail(const char *bytes, size_t length, size_t most);
/* A copy that is one line and inert on a terminal: control characters and bad UTF-8 are escaped. Free it. */
char *text_printable(const char *text);

/* Keyed anew in each process, so users cannot choose names that collide. No decision may follow a table's order. */
guint text_hash_bytes(const void *bytes, size_t length);
guint text_hash(gconstpointer text);
