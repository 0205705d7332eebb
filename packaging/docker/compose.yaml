# Earshot, Elasticsearch and Kibana on one machine. Untested: no Docker engine was at hand.
# The cluster has no passwords, so its ports are published on loopback alone.
services:
  earshot:
    build: ../..
    restart: unless-stopped
    stop_grace_period: 40s
    read_only: true
    cap_drop: [ALL]
    tmpfs: [/tmp]
    volumes:
      - ./earshot.yaml:/etc/earshot/earshot.yaml:ro
      - ${NGINX_LOGS:-/var/log/nginx}:/var/log/nginx:ro
      - earshot:/var/lib/earshot
    depends_on: [elasticsearch]

  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.7
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: 'false'
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ['127.0.0.1:9200:9200']
    volumes: ['elasticsearch:/usr/share/elasticsearch/data']

  kibana:
    image: docker.elastic.co/kibana/kibana:8.19.7
    restart: unless-stopped
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
    ports: ['127.0.0.1:5601:5601']
    depends_on: [elasticsearch]

volumes:
  earshot:
  elasticsearch:
