package all

import _ "earshot/inputs/syslog"
