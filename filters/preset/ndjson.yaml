description: any JSON records, one a line
filters:
  - json
  - date:
      field: &time_field '@timestamp'
      formats: &time_format [auto]
      timezone: &timezone UTC
      required: true
