/* The description of this interface: api/openapi.json, which is edited with the routes, and in its schemas the fields
 * of jobs, queues and nodes from their tables. tests/integration/api/openapi.c holds it against the server. */
#include "api/routes/cluster/openapi.h"

#include "api/embedded.h"
#include "api/fields/fields.h"
#include "api/request/request.h"
#include "base/json/write.h"
#include "service/model/job/job.h"
#include "service/model/node/node.h"

static const struct field_schema SCHEMAS[] = {
    {"JobRequest", &JOB_FIELDS, FIELD_IN_REQUEST},
    {"JobChange", &JOB_FIELDS, FIELD_IN_CHANGE},
    {"Job", &JOB_FIELDS, FIELD_IN_ANSWER, .is_all_required = true},
    {"Queue", &QUEUE_FIELDS, FIELD_IN_REQUEST, .is_all_nullable = true},
    {"Queue", &QUEUE_FIELDS, FIELD_IN_REQUEST, .is_all_nullable = true, .is_all_required = true, .within = "effective",
     .part = QUEUE_INHERITABLE},
    {"Node", &NODE_FIELDS, FIELD_IN_ANSWER},
    {"NodeChange", &NODE_FIELDS, FIELD_IN_CHANGE},
};

/* cJSON would print the largest integers as the wrong ones. */
static void keep_integers(cJSON *parent)
{
    for (cJSON *item = parent->child; item; item = item->next) {
        if (cJSON_IsNumber(item) && item->valuedouble > INT32_MAX) {
            item->type = cJSON_Raw;
            item->valuestring = cJSON_malloc(G_ASCII_DTOSTR_BUF_SIZE);
            g_ascii_formatd(item->valuestring, G_ASCII_DTOSTR_BUF_SIZE, "%.0f", item->valuedouble);
        }
        keep_integers(item);
    }
}

GString *openapi_document(void)
{
    g_autoptr(cJSON) document = cJSON_ParseWithLength(openapi_files[0].content.data, openapi_files[0].content.length);
    keep_integers(document);
    cJSON *schemas = (cJSON *)json_get(json_get(document, "components"), "schemas");
    for (size_t index = 0; index < G_N_ELEMENTS(SCHEMAS); index++)
        fields_describe(schemas, &SCHEMAS[index]);
    GString *text = g_string_new(NULL);
    json_print(text, document);
    return text;
}

static void serve_description(struct api_request *request)
{
    static GString *document;
    if (!document)
        document = openapi_document();
    api_request_send_json(request, 200, bytes_of(document));
}

const struct route openapi_routes[] = {
    {"GET", "/openapi.json", ROUTE_ANYONE, .serve = serve_description},
    {0},
};
