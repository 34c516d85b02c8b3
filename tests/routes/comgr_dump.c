/* Prints a code object's chip, metadata and symbols as AMD's libamd_comgr reads them, one fact to a line. */
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) (amd_comgr_##call == AMD_COMGR_STATUS_SUCCESS ? (void)0 : (fputs(#call, stderr), exit(1)))

typedef amd_comgr_metadata_node_t Node;
enum { text_bytes = 4096 };

static void read_string(Node node, char* text) {
    size_t size = 0;
    CHECK(get_metadata_string(node, &size, NULL));
    if (size > text_bytes) abort();
    CHECK(get_metadata_string(node, &size, text));
}

static void print_node(Node node, char* path);

static amd_comgr_status_t print_entry(Node key, Node value, void* parent) {
    char name[text_bytes], path[2 * text_bytes];
    read_string(key, name);
    snprintf(path, sizeof path, "%s/%s", (char*)parent, name);
    print_node(value, path);
    return AMD_COMGR_STATUS_SUCCESS;
}

static void print_node(Node node, char* path) {
    char text[text_bytes];
    amd_comgr_metadata_kind_t kind;
    CHECK(get_metadata_kind(node, &kind));
    if (kind == AMD_COMGR_METADATA_KIND_MAP) {
        CHECK(iterate_map_metadata(node, print_entry, path));
    } else if (kind == AMD_COMGR_METADATA_KIND_LIST) {
        size_t count = 0;
        CHECK(get_metadata_list_size(node, &count));
        for (size_t i = 0; i < count; ++i) {
            Node item;
            CHECK(index_list_metadata(node, i, &item));
            snprintf(text, sizeof text, "%s/%zu", path, i);
            print_node(item, text);
        }
    } else {
        read_string(node, text);
        printf("%s=%s\n", path, text);
    }
}

static amd_comgr_status_t print_symbol(amd_comgr_symbol_t symbol, void* unused) {
    char name[text_bytes] = "";
    amd_comgr_symbol_type_t type;
    uint64_t size = 0;
    CHECK(symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_NAME, name));
    CHECK(symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_TYPE, &type));
    CHECK(symbol_get_info(symbol, AMD_COMGR_SYMBOL_INFO_SIZE, &size));
    printf("symbol/%s=type %d, size %lu\n", name, type, type == AMD_COMGR_SYMBOL_TYPE_FUNC ? 0 : size);
    return AMD_COMGR_STATUS_SUCCESS;
}

int main(void) {
    static char bytes[16 << 20];
    char isa[text_bytes];
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    amd_comgr_data_t data;
    CHECK(create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data));
    CHECK(set_data(data, size, bytes));
    CHECK(get_data_isa_name(data, &size, NULL));
    CHECK(get_data_isa_name(data, &size, isa));
    printf("isa=%s\n", isa);
    Node root;
    CHECK(get_data_metadata(data, &root));
    print_node(root, "metadata");
    CHECK(iterate_symbols(data, print_symbol, NULL));
    return 0;
}
