# An image that serves the models in /models. It has not been built or run by the project.
#
#   docker build -f deploy/Dockerfile -t sardonyx .
#   docker run --rm -p 127.0.0.1:8000:8000 -v "$PWD/packages/sardonyx/assets:/models:ro" sardonyx

# The build tools run on Node, and this image has the C compiler for the native backend.
FROM node:22-bookworm AS build
WORKDIR /sardonyx
COPY . .
RUN npm run setup
RUN rm -rf node_modules packages/*/node_modules && npx --yes bun@1.5.0 install --frozen-lockfile --production

FROM oven/bun:1.5.0-slim
COPY --from=build /sardonyx/node_modules /sardonyx/node_modules
COPY --from=build /sardonyx/packages /sardonyx/packages
USER 1000:1000
EXPOSE 8000
ENTRYPOINT ["bun", "/sardonyx/packages/sardonyx/bin/sardonyx.js", "serve", "--host", "0.0.0.0"]
CMD ["/models"]
