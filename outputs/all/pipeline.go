package all

import _ "earshot/outputs/pipeline"
