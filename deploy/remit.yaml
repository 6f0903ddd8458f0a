# Settings for remit serve. The keys are the flags that remit serve --help lists.
listen: 127.0.0.1:8420
log-format: json

# To be reached from other machines:
# listen: 0.0.0.0:8420
# public-url: https://remit.example.com:8420
# tls-cert: /etc/remit/tls/fullchain.pem
# tls-key: /etc/remit/tls/key.pem
# metrics-listen: 127.0.0.1:9420
