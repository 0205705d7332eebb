package reports

const reimport = "import the logs with the nginx preset"

var requestDimensions = []Dimension{
	{Name: "show", Field: "qcontext", Absent: "(untagged)", Optional: true},
	{Name: "episode", Field: "request_path", Hint: reimport},
	{Name: "app", Field: "app", Hint: "add the useragent filter"},
	{Name: "device", Field: "device", Hint: "add the useragent filter"},
	{Name: "country", Field: "country", Hint: "add the geoip filter"},
	{Name: "via", Field: "qvia", Optional: true},
	{Name: "host", Field: "nginx_host", Hint: "give each input add_fields: {nginx_host: NAME}"},
}
