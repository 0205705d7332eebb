package all

import _ "earshot/outputs/elasticsearch"
