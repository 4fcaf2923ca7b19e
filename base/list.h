/* An intrusive, circular, doubly linked list. A zeroed link is in no list; a head needs list_init(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct list {
    struct list *next, *previous;
};

#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Declares `item` and visits each. The body may remove `item`, and no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` form a declaration
#define LIST_EACH(type, item, head, member)                \
    for (type * item, *item##_link = (void *)(head)->next; \
         (void *)item##_link != (const void *)(head) &&    \
         (item = CONTAINER_OF(item##_link, type, member), item##_link = (void *)item->member.next, true);)
// NOLINTEND(bugprone-macro-parentheses)

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline bool list_is_linked(const struct list *link)
{
    return link->next != NULL;
}

/* Does nothing to a link that is in no list. */
static inline void list_remove(struct list *link)
{
    if (!list_is_linked(link))
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->next = link->previous = NULL;
}

/* Takes the link out of any list that it is in, and puts it last in this one. */
static inline void list_append(struct list *head, struct list *link)
{
    list_remove(link);
    link->previous = head->previous;
    link->next = head;
    head->previous->next = link;
    head->previous = link;
}

/* Moves every link of `others` to the end of this list. */
static inline void list_append_all(struct list *head, struct list *others)
{
    if (list_is_empty(others))
        return;
    others->next->previous = head->previous;
    head->previous->next = others->next;
    others->previous->next = head;
    head->previous = others->previous;
    list_init(others);
}
