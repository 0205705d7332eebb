data_dir: /var/lib/earshot

pipelines:
  - name: podcasts
    inputs:
      - file: {paths: ['/var/log/nginx/access.log*']}
    filters:
      - preset: nginx
    outputs:
      - elasticsearch: {urls: ['http://elasticsearch:9200']}
