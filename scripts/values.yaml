# The chart's values on the local cluster.
image: {registry: localhost, tag: dev}
watchNamespaces: [default, team-a, team-b]
tasks: {kubernetesPodOperator: true}
