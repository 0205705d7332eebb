package all

import _ "earshot/outputs/kafka"
