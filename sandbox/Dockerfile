# The image for Remit's Docker sandboxes. Add the compilers and tools that your projects need.
#
#   docker build --tag remit-sandbox - <sandbox/Dockerfile
#
# The runner mounts its own executable as the first process, and chooses the user.

FROM node:24-bookworm-slim AS harnesses
ARG CLAUDE_CODE_VERSION=2.1.358
ARG CODEX_VERSION=0.177.4
WORKDIR /build
RUN npm install --prefix . --ignore-scripts --no-audit --no-fund \
        @anthropic-ai/claude-code@$CLAUDE_CODE_VERSION @openai/codex@$CODEX_VERSION \
    && mv node_modules/@anthropic-ai/claude-code-linux-*64/claude claude \
    && mv node_modules/@openai/codex-linux-*/vendor/* codex

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/*
COPY --from=harnesses /build/claude /usr/local/bin/claude
COPY --from=harnesses /build/codex /opt/codex
RUN ln -s /opt/codex/bin/codex /usr/local/bin/codex
