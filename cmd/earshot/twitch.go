package main

import _ "earshot/reports/twitch" // its reports join the report command
