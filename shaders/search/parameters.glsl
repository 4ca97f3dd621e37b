#include "shaders/search/search.h"

layout(push_constant) uniform Constants { SearchParameters given; };
