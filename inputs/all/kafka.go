package all

import _ "earshot/inputs/kafka"
